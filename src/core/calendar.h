// Local days, weeks and times of day in any zone.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace notify::core {

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;
using LocalTime = std::chrono::local_time<Duration>;
using LocalDay = std::chrono::local_days;

class Zone {
 public:
  virtual ~Zone() = default;
  // How far the local clock is ahead of UTC.
  [[nodiscard]] virtual std::chrono::seconds offset_at(Instant at) const = 0;
};

LocalTime local_time(const Zone& zone, Instant at);
LocalDay local_day(const Zone& zone, Instant at);
LocalDay monday_of(LocalDay day);

// When the local clock first reads `local`, or jumps over it. Where clocks go back and it is read
// twice, the second time is given only if the first is not later than `after`.
Instant instant_of(const Zone& zone, LocalTime local, Instant after = Instant::min());

std::string day_key(LocalDay day);   // 2027-01-01
std::string week_key(LocalDay day);  // 2026-W53

// From one time of day up to another, across midnight if `until` is the earlier.
struct QuietHours {
  Duration from;
  Duration until;
};

// When the quiet hours that `now` falls in end; nothing if it falls in none.
std::optional<Instant> quiet_end(const Zone& zone, QuietHours hours, Instant now);

}  // namespace notify::core
