// Time, and waiting for it.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

namespace notify::sender {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

inline constexpr Time kNever = Time::max();
inline constexpr Time kLongAgo = Time{} - 24h;  // the clock starts at boot

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

// Wakes one thread. A ring while it is busy ends its next wait.
class Bell {
 public:
  void ring() {
    {
      const std::scoped_lock lock{mutex_};
      if (std::exchange(rung_, true)) return;
    }
    changed_.notify_one();
  }

  void wait_until(Time deadline, const std::stop_token& stop = {}) {
    const std::stop_callback on_stop{stop, [this] { ring(); }};
    std::unique_lock lock{mutex_};
    changed_.wait_until(lock, deadline, [this] { return rung_; });
    rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool rung_ = false;
};

inline void pause_for(Duration duration, const std::stop_token& stop) {
  Bell{}.wait_until(Clock::now() + duration, stop);
}

class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration next() { return std::exchange(next_, std::min(2 * next_, longest_)); }
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace notify::sender
