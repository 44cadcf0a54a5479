#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace notify::emulator {

enum class Readers { kOwner, kAnyone };

std::string read_file(const std::filesystem::path& path);

// Replaces the file in one step, so that a reader never sees half of it.
void write_file(const std::filesystem::path& path, std::string_view content, Readers readers);

// Sets errno and returns false on failure.
bool write_all(int fd, std::string_view content);

// Throws std::system_error for errno.
[[noreturn]] void throw_errno(const std::string& what);

}  // namespace notify::emulator
