#include "core/schedule.h"

#include <algorithm>
#include <stdexcept>

namespace notify::core {
namespace {

using std::chrono::days;
using std::chrono::floor;

constexpr LocalDay kSomeMonday{std::chrono::year{1970} / 1 / 5};

bool runs_on(const Timetable& timetable, LocalDay day) {
  return timetable.days.test(std::chrono::weekday{day}.iso_encoding() - 1);
}

Duration past_multiple(LocalTime local, Duration every) {
  return ((local - kSomeMonday) % every + every) % every;
}

Instant next_time_of_day(const Timetable& timetable, const Zone& zone, Instant after) {
  for (LocalDay day = local_day(zone, after);; day += days{1}) {
    if (!runs_on(timetable, day)) continue;
    Instant first = Instant::max();
    for (const Duration time : timetable.at) {
      const Instant run = instant_of(zone, day + time);
      if (run > after) first = std::min(first, run);
    }
    if (first != Instant::max()) return first;
  }
}

Instant next_long_interval(const Timetable& timetable, const Zone& zone, Instant after) {
  LocalTime local = local_time(zone, after);
  for (local -= past_multiple(local, timetable.every);; local += timetable.every) {
    const Instant run = instant_of(zone, local);
    if (run > after && runs_on(timetable, floor<days>(local))) return run;
  }
}

// The next reading is by the offset in force now, or else by the one that is about to be.
Instant next_short_interval(const Timetable& timetable, const Zone& zone, Instant after) {
  const Duration every = timetable.every;
  for (;; after += every) {
    Instant first = Instant::max();
    for (const auto offset : {zone.offset_at(after), zone.offset_at(after + every)}) {
      const LocalTime local{after.time_since_epoch() + offset};
      const Instant run = after + every - past_multiple(local, every);
      if (zone.offset_at(run) == offset && runs_on(timetable, local_day(zone, run))) {
        first = std::min(first, run);
      }
    }
    if (first != Instant::max()) return first;
  }
}

}  // namespace

Instant next_run(const Timetable& timetable, const Zone& zone, Instant after) {
  const bool has_interval = timetable.every >= kTick;
  if (timetable.days.none() || timetable.at.empty() != has_interval ||
      (timetable.every > days{1} && !timetable.days.all())) {
    throw std::invalid_argument("the timetable may never run");
  }
  if (!has_interval) return next_time_of_day(timetable, zone, after);
  return timetable.every > std::chrono::hours{1} ? next_long_interval(timetable, zone, after)
                                                 : next_short_interval(timetable, zone, after);
}

DueRun due_run(const Timetable& timetable, const Zone& zone, Instant pending, Duration catch_up,
               Instant now) {
  DueRun due{std::nullopt, std::nullopt, pending};
  const Instant oldest = now - std::max<Duration>(catch_up, kTick);
  if (pending < oldest) {
    due.missed = pending;
    due.next = next_run(timetable, zone, oldest - Duration{1});
  }
  while (due.next <= now && (!due.run || timetable.at.empty())) {
    due.run = due.next;
    due.next = next_run(timetable, zone, due.next);
  }
  return due;
}

}  // namespace notify::core
