#include "emulator/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace notify::emulator {

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw_errno("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const std::filesystem::path& path, std::string_view content, Readers readers) {
  std::string draft = path.string() + ".XXXXXX";
  const int fd = mkstemp(draft.data());
  if (fd < 0) throw_errno("cannot write " + path.string());
  const bool written =
      fchmod(fd, readers == Readers::kOwner ? 0600 : 0644) == 0 && write_all(fd, content);
  close(fd);
  if (!written) throw_errno("cannot write " + path.string());
  std::filesystem::rename(draft, path);
}

bool write_all(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(fd, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace notify::emulator
