// A key file is loaded, or refused in one line that names it. Loading uses no network.
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "sender/fcm/credentials.h"

void notify::fuzz::run(std::string_view input) {
  static const int file = memfd_create("key", 0);
  require(ftruncate(file, 0) == 0);
  require(pwrite(file, input.data(), input.size(), 0) == std::ssize(input));
  sender::fcm::Options options;
  options.key_files = {"/proc/self/fd/" + std::to_string(file)};
  try {
    require(!sender::fcm::load_credentials(options).at(0)->project().empty());
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    require(message.starts_with("key file /proc") && message.find('\n') == std::string_view::npos);
    require(is_text(message));  // it may go to notify_health, as JSON
  }
}
