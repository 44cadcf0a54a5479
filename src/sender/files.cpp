#include "sender/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace notify::sender {

std::string read_file(const std::string& path, const std::string& label) {
  constexpr std::size_t kMaxBytes = 4 << 20;
  const std::string name = label + " " + path;
  const std::unique_ptr<FILE, int (*)(FILE*)> file{std::fopen(path.c_str(), "rbe"), std::fclose};
  std::string text;
  std::array<char, 4096> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (text.size() > kMaxBytes) throw std::invalid_argument(name + " is over 4 MiB");
  }
  if (!file || std::ferror(file.get()) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw std::invalid_argument(name + " cannot be read: " + reason);
  }
  return text;
}

}  // namespace notify::sender
