#include "sender/fcm/rate_limiter.h"

namespace notify::sender::fcm {
namespace {

constexpr double kUnlimited = 1e9;
constexpr double kRampPerSecond = (RateLimiter::kRampEnd - RateLimiter::kRampStart) / 60;
constexpr double kBurstSeconds = 0.1;
constexpr double kBatchSeconds = 0.01;

double burst(double rate) {
  return 1 + rate * kBurstSeconds;
}

double flat_rate(unsigned max_rate) {
  return max_rate == 0 ? kUnlimited : max_rate;
}

}  // namespace

RateLimiter::RateLimiter(std::optional<unsigned> max_rate, Time now)
    : floor_(max_rate ? flat_rate(*max_rate) : kRampStart),
      ceiling_(max_rate ? floor_ : kRampEnd),
      rate_(floor_),
      credit_(burst(rate_)),
      updated_(now) {}

std::size_t RateLimiter::available(Time now) {
  if (now > updated_) {
    const double elapsed = in_seconds(now - std::exchange(updated_, now));
    // The rate rises while all its credit finds use, and falls while credit overflows.
    const double in_use = std::clamp((burst(rate_) - credit_) / rate_, 0.0, elapsed);
    credit_ += in_use * rate_;
    rate_ = std::clamp(rate_ + (2 * in_use - elapsed) * kRampPerSecond, floor_, ceiling_);
    credit_ = std::min(credit_, burst(rate_));
  }
  return static_cast<std::size_t>(credit_);
}

void RateLimiter::spend(std::size_t count) {
  credit_ -= static_cast<double>(count);
}

Time RateLimiter::refill_at() const {
  return updated_ + from_seconds(std::max(kBatchSeconds, (1 - credit_) / rate_));
}

}  // namespace notify::sender::fcm
