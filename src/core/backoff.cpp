#include "core/backoff.h"

#include <algorithm>

namespace notify::core {
namespace {

constexpr Duration kLongestDelay = std::chrono::days{1};
constexpr std::int32_t kMostHoldDoublings = 5;

}  // namespace

Duration retry_delay(const RetryPolicy& policy, std::int32_t earlier_retries, double jitter) {
  Duration delay = policy.base;
  for (std::int32_t i = 0; i < earlier_retries && delay < kLongestDelay; ++i) delay *= 2;
  delay = std::min(delay, kLongestDelay);
  return delay + std::chrono::duration_cast<Duration>(delay * (jitter / 4));
}

Duration hold_delay(const RetryPolicy& policy, std::int32_t earlier_holds, double jitter) {
  return retry_delay(policy, std::min(earlier_holds, kMostHoldDoublings), jitter);
}

}  // namespace notify::core
