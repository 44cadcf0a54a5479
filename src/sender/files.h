// Reads the small files that flags name.
#pragma once

#include <string>

namespace notify::sender {

// Throws std::invalid_argument, which starts with `label`, if it is unreadable or over 4 MiB.
std::string read_file(const std::string& path, const std::string& label);

}  // namespace notify::sender
