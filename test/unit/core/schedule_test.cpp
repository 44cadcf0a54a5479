#include "core/schedule.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace notify::core {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::floor;
using std::chrono::minutes;

constexpr Instant kSunday{std::chrono::sys_days{2027y / 3 / 14}};

class OneJumpZone final : public Zone {
 public:
  OneJumpZone(minutes offset, minutes jump, Instant at) : offset_(offset), jump_(jump), at_(at) {}
  [[nodiscard]] std::chrono::seconds offset_at(Instant at) const override {
    return at < at_ ? offset_ : offset_ + jump_;
  }

 private:
  minutes offset_;
  minutes jump_;
  Instant at_;
};

OneJumpZone utc() {
  return {0min, 0min, kSunday};
}

minutes any_minutes(int from, int below) {
  return minutes{*rc::gen::resize(100, rc::gen::inRange(from, below))};
}

OneJumpZone any_zone() {
  return {any_minutes(-44, 52) * 15, minutes{*rc::gen::element(-120, -60, -30, 0, 30, 60, 120)},
          kSunday + any_minutes(0, 96) * 15};
}

Timetable any_timetable() {
  Timetable timetable;
  if (*rc::gen::arbitrary<bool>()) {
    timetable.every = minutes{*rc::gen::element(7, 10, 45, 60, 61, 90, 360, 1440)};
  } else {
    timetable.at.resize(*rc::gen::inRange(1, 12));
    for (Duration& time : timetable.at) time = any_minutes(0, 96) * 15;
  }
  if (*rc::gen::arbitrary<bool>()) timetable.days = *rc::gen::resize(100, rc::gen::inRange(1, 128));
  return timetable;
}

bool is_listed(const Timetable& timetable, LocalTime reading) {
  const LocalDay day = floor<days>(reading);
  if (!timetable.days[(day - monday_of(day)).count()]) return false;
  if (!timetable.at.empty()) return std::ranges::count(timetable.at, reading - day) > 0;
  return (reading - LocalDay{1970y / 1 / 5}) % timetable.every == 0s;
}

// Watches the local clock minute by minute.
std::vector<Instant> by_watching(const Timetable& timetable, const Zone& zone, Instant after,
                                 Instant until) {
  const bool keeps_pace = timetable.at.empty() && timetable.every <= 1h;
  std::vector<Instant> runs;
  LocalTime highest = local_time(zone, after);
  for (Instant now = after + 1min; now <= until; now += 1min) {
    const LocalTime reading = local_time(zone, now);
    bool passed = false;
    while (highest < reading) passed |= is_listed(timetable, highest += 1min);
    if (keeps_pace ? is_listed(timetable, reading) : passed) runs.push_back(now);
  }
  return runs;
}

RC_GTEST_PROP(Schedule, RunsWhenSomeoneWatchingTheLocalClockWould, ()) {
  const OneJumpZone zone = any_zone();
  const Timetable timetable = any_timetable();
  const Instant start = kSunday - 12h;
  const Instant end = kSunday + 36h;
  const std::vector<Instant> expected = by_watching(timetable, zone, start, end);

  std::vector<Instant> runs;
  for (Instant run = start; (run = next_run(timetable, zone, run)) <= end;) runs.push_back(run);
  RC_ASSERT(runs == expected);

  const Instant from = kSunday + any_minutes(0, 1500) + 1s;
  const auto following = std::ranges::upper_bound(expected, from);
  const Instant next = next_run(timetable, zone, from);
  RC_ASSERT((following == expected.end() ? next > end : next == *following));
}

RC_GTEST_PROP(Schedule, MakesUpRunsOnceAndWithinCatchUpWhateverTheOutages, ()) {
  const OneJumpZone zone = any_zone();
  const Timetable timetable = any_timetable();
  const minutes catch_up = any_minutes(1, 300);
  Instant now = kSunday - 12h;
  Instant pending = next_run(timetable, zone, now);
  const std::vector<Instant> all = by_watching(timetable, zone, now, now + 50h);
  for (int look = 0; look < 10; ++look) {
    const Instant before = now;
    now += any_minutes(0, 300);
    std::vector<Instant> expected;
    std::ranges::copy_if(all, std::back_inserter(expected), [&](Instant run) {
      return run > before && run <= now && run >= now - catch_up;
    });
    if (timetable.at.empty() && !expected.empty()) expected = {expected.back()};

    std::vector<Instant> made;
    while (pending <= now) {
      const DueRun due = due_run(timetable, zone, pending, catch_up, now);
      RC_ASSERT(due.missed.has_value() == (pending < now - catch_up));
      if (due.run) made.push_back(*due.run);
      pending = due.next;
    }
    RC_ASSERT(made == expected);
  }
}

TEST(Schedule, NoCatchUpStillAllowsForTheMinuteBetweenLooks) {
  const Timetable timetable{.at = {20h}};
  const Instant due = kSunday + 20h;
  EXPECT_EQ(due_run(timetable, utc(), due, 0s, due + 59s).run, due);
  EXPECT_EQ(due_run(timetable, utc(), due, 0s, due + 61s).missed, due);
}

TEST(Schedule, AWeeklyIntervalFallsOnMondayMidnight) {
  EXPECT_EQ(next_run({.at = {}, .every = days{7}}, utc(), kSunday), kSunday + 24h);
}

TEST(Schedule, ATimetableThatMayNeverRunIsRefused) {
  EXPECT_THROW(next_run({}, utc(), kSunday), std::invalid_argument);
  EXPECT_THROW(next_run({.at = {1h}, .days = 0}, utc(), kSunday), std::invalid_argument);
  EXPECT_THROW(next_run({.at = {}, .every = days{7}, .days = 2}, utc(), kSunday),
               std::invalid_argument);
}

}  // namespace
}  // namespace notify::core
