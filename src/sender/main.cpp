#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>

#include "sender/check.h"
#include "sender/http/curl.h"
#include "sender/sender.h"

namespace notify::sender {
namespace {

constexpr Duration kDrainLimit = 22s;  // a request may take 15 s; supervisors allow 30 s
constexpr Duration kCloseLimit = 4s;

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

// False if time ran out, or the user pressed Ctrl-C again.
bool completes(const std::future<void>& task, Duration limit) {
  const sigset_t signals = stop_signals();
  const timespec no_wait{};
  for (const Time deadline = Clock::now() + limit; Clock::now() < deadline;) {
    if (task.wait_for(20ms) == std::future_status::ready) return true;
    if (sigtimedwait(&signals, nullptr, &no_wait) == SIGINT) break;
  }
  return false;
}

void serve(Options options) {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);  // every thread inherits this
  auto sender = std::make_unique<Sender>(std::move(options));
  int received = 0;
  sigwait(&signals, &received);

  log::info("stopping");
  const auto draining = std::async(std::launch::async, [&] { sender->drain(); });
  if (!completes(draining, kDrainLimit)) {
    log::error("gave up with " + std::to_string(sender->pushes_held()) +
               " notification(s) not recorded; they go out again when their leases end");
    _exit(EXIT_FAILURE);
  }
  const auto closing = std::async(std::launch::async, [&] { sender.reset(); });
  const bool closed = completes(closing, kCloseLimit);
  log::info("stopped");
  if (!closed) _exit(EXIT_SUCCESS);  // all work is recorded; only a goodbye is stuck
}

int run(int argc, const char* const* argv) {
  std::signal(SIGPIPE, SIG_IGN);
  auto parsed = parse_options(argc, argv);
  if (const auto* text = std::get_if<std::string>(&parsed)) {
    std::fputs(text->c_str(), stdout);
    return EXIT_SUCCESS;
  }
  auto& options = std::get<Options>(parsed);
  log::set_up(options.log_format);
  curl_global_init(CURL_GLOBAL_DEFAULT);
  if (options.check) return run_check(options) ? EXIT_SUCCESS : EXIT_FAILURE;
  serve(std::move(options));
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace notify::sender

int main(int argc, char** argv) {
  namespace log = notify::sender::log;
  try {
    log::set_up(log::Format::kText);
    return notify::sender::run(argc, argv);
  } catch (const std::exception& error) {
    log::error(error.what());
    return EXIT_FAILURE;
  }
}
