#include "core/calendar.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace notify::core {

using std::chrono::days;
using std::chrono::floor;
using std::chrono::year_month_day;

LocalTime local_time(const Zone& zone, Instant at) {
  return LocalTime{at.time_since_epoch() + zone.offset_at(at)};
}

LocalDay local_day(const Zone& zone, Instant at) {
  return floor<days>(local_time(zone, at));
}

LocalDay monday_of(LocalDay day) {
  return day - (std::chrono::weekday{day} - std::chrono::Monday);
}

Instant instant_of(const Zone& zone, LocalTime local, Instant after) {
  // No zone changes its offset twice in two days, so only these two offsets can apply.
  const Instant as_utc{local.time_since_epoch()};
  const Instant by_old_offset = as_utc - zone.offset_at(as_utc - days{1});
  const Instant by_new_offset = as_utc - zone.offset_at(as_utc + days{1});
  if (by_old_offset == by_new_offset) return by_old_offset;

  Instant early = std::min(by_old_offset, by_new_offset);
  Instant late = std::max(by_old_offset, by_new_offset);
  const bool early_fits = local_time(zone, early) == local;
  const bool late_fits = local_time(zone, late) == local;
  if (early_fits && (early > after || !late_fits)) return early;
  if (late_fits) return late;

  while (late - early > Duration{1}) {  // the clock jumps over it: find the jump
    const Instant middle = early + (late - early) / 2;
    (local_time(zone, middle) < local ? early : late) = middle;
  }
  return late;
}

std::string day_key(LocalDay day) {
  const year_month_day date{day};
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02u", int{date.year()},
                unsigned{date.month()}, unsigned{date.day()});
  return text.data();
}

std::string week_key(LocalDay day) {
  // An ISO week belongs to the year that holds its Thursday.
  const LocalDay thursday = monday_of(day) + days{3};
  const std::chrono::year year = year_month_day{thursday}.year();
  const auto week = (thursday - LocalDay{year / 1 / 1}).count() / 7 + 1;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%04d-W%02d", int{year}, static_cast<int>(week));
  return text.data();
}

std::optional<Instant> quiet_end(const Zone& zone, QuietHours hours, Instant now) {
  const LocalTime local = local_time(zone, now);
  const LocalDay today = floor<days>(local);
  const Duration time = local - today;
  const bool quiet = hours.from <= hours.until ? time >= hours.from && time < hours.until
                                               : time >= hours.from || time < hours.until;
  if (!quiet) return std::nullopt;
  return instant_of(zone, today + days{time < hours.until ? 0 : 1} + hours.until, now);
}

}  // namespace notify::core
