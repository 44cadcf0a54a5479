// Counting a user's notifications in the user's own day or ISO week.
#pragma once

#include <cstdint>
#include <optional>

#include "core/calendar.h"

namespace notify::core {

enum class Span : std::uint8_t { kDay, kWeek };

struct Counter {
  LocalDay first_day;
  Instant opened_at;
  Instant closes_at;  // by the zone that the user had when it opened
  std::int32_t used = 0;
};

// When the next period may begin. A period must be over in both the old zone and the present one,
// so that travelling gains no extra day.
Instant next_period_at(const Counter& counter, Span span, const Zone& zone);

// `stored` while its period lasts, and otherwise an empty counter for the present period.
Counter counter_at(const std::optional<Counter>& stored, Span span, const Zone& zone, Instant now);

// Whether a notification that was last counted at `charged_at` has a place in this counter.
bool holds_place(const Counter& counter, std::optional<Instant> charged_at);

}  // namespace notify::core
