#include "kafka/threads.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace notify::kafka {
namespace {

std::atomic<int> guards{0};

void leave_if_guarded(int status, void*) {
  if (guards == 0) return;
  std::fflush(nullptr);
  _exit(status);
}

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_thread(std::function<void()> body) {
  const SignalsBlocked blocked;
  return std::thread{std::move(body)};
}

std::shared_ptr<void> guard_exit() {
  static std::once_flag once;
  std::call_once(once, [] { on_exit(leave_if_guarded, nullptr); });
  ++guards;
  return {&guards, [](void*) { --guards; }};
}

}  // namespace notify::kafka
