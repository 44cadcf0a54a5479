#include "sender/fcm/rate_limiter.h"

#include <gtest/gtest.h>

namespace notify::sender::fcm {
namespace {

std::size_t spend_all(RateLimiter& limiter, Time& now, Duration duration) {
  std::size_t total = 0;
  for (const Time end = now + duration; now < end; now += 10ms) {
    const std::size_t count = limiter.available(now);
    limiter.spend(count);
    total += count;
  }
  return total;
}

TEST(RateLimiter, DefaultRampsUpStaysInQuotaAndFallsWhenIdle) {
  Time now{1h};
  RateLimiter limiter{std::nullopt, now};
  EXPECT_NEAR(spend_all(limiter, now, 1s), 1150, 100);
  EXPECT_NEAR(spend_all(limiter, now, 59s), 300'000, 5000);
  EXPECT_NEAR(spend_all(limiter, now, 60s), 540'000, 2000);
  now += 2min;
  EXPECT_NEAR(spend_all(limiter, now, 1s), 1150, 100);
}

TEST(RateLimiter, GivenRateIsFlat) {
  for (const unsigned rate : {1U, 50U, 20'000U}) {
    Time now{1h};
    RateLimiter limiter{rate, now};
    EXPECT_NEAR(spend_all(limiter, now, 100s), 100.0 * rate, 1 + rate / 10.0);
  }
}

TEST(RateLimiter, ZeroIsUnlimited) {
  EXPECT_GT(RateLimiter(0, Time{}).available(Time{}), 1'000'000);
}

}  // namespace
}  // namespace notify::sender::fcm
