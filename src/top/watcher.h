// Takes readings on a thread of its own, so that a slow or silent server never holds up the screen.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>

#include "sender/event_fd.h"
#include "top/reading.h"

namespace notify::top {

struct Sight {
  Reading reading;                                  // the last that succeeded
  std::map<std::string, std::deque<double>> rates;  // by lane, oldest first
  std::string trouble;                              // why the reading is out of date, if it is
};

// Never destroyed: its thread may be waiting for the server when the program ends.
class Watcher {
 public:
  using Seconds = std::chrono::duration<double>;

  Watcher(sender::Database& database, Reading first, Seconds interval);
  ~Watcher() = delete;

  // Becomes readable when there is news.
  [[nodiscard]] int fd() const { return news_.fd(); }
  Sight look();

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] void run(sender::Database& database, Seconds interval);
  void keep(Reading reading);

  sender::EventFd news_;
  std::mutex mutex_;
  Sight sight_;
  std::optional<Clock::time_point> asked_at_;
};

}  // namespace notify::top
