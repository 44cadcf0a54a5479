// How long a notification waits before it is tried again.
#pragma once

#include <cstdint>

#include "core/calendar.h"

namespace notify::core {

struct RetryPolicy {
  Duration base;
  std::int32_t max_retries = 0;
};

// The base, doubled for each earlier retry up to a day, plus up to a quarter. `jitter` is in [0,
// 1).
Duration retry_delay(const RetryPolicy& policy, std::int32_t earlier_retries, double jitter);

// Likewise, but it stops growing at 32 times the base: holds are not counted, and can last for
// days.
Duration hold_delay(const RetryPolicy& policy, std::int32_t earlier_holds, double jitter);

}  // namespace notify::core
