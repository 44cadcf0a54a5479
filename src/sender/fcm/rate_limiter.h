// Paces one project's requests. Not thread-safe.
#pragma once

#include <optional>

#include "sender/clock.h"

namespace notify::sender::fcm {

class RateLimiter {
 public:
  // FCM allows 10,000 a second, and asks for a minute's ramp on the way there.
  static constexpr double kRampStart = 1000;
  static constexpr double kRampEnd = 9000;

  // `max_rate` is as in Options.
  RateLimiter(std::optional<unsigned> max_rate, Time now);

  std::size_t available(Time now);
  void spend(std::size_t count);
  // When it is worth asking again, after spending all.
  Time refill_at() const;
  double rate() const { return rate_; }

 private:
  double floor_;
  double ceiling_;
  double rate_;
  double credit_;
  Time updated_;
};

}  // namespace notify::sender::fcm
