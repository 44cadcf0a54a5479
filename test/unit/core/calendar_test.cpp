#include "core/calendar.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <ctime>

#include "zones.h"

namespace notify::test {
namespace {

using namespace core;
using std::chrono::days;

TEST(WeekKey, KeepsTheTurnOfTheYearInOneWeek) {
  EXPECT_EQ(week_key(LocalDay{2026y / 12 / 28}), "2026-W53");
  EXPECT_EQ(week_key(LocalDay{2027y / 1 / 3}), "2026-W53");
  EXPECT_EQ(week_key(LocalDay{2027y / 1 / 4}), "2027-W01");
}

RC_GTEST_PROP(Keys, AgreeWithTheCLibrary, ()) {
  const int day = any_int(0, 60'000);
  const std::time_t time = std::time_t{day} * 86'400;
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 40> expected{};
  std::strftime(expected.data(), expected.size(), "%F %G-W%V", &parts);
  RC_ASSERT(
      (day_key(LocalDay{days{day}}) + " " + week_key(LocalDay{days{day}}) == expected.data()));
}

RC_GTEST_PROP(InstantOf, IsTheFirstMinuteThatTheClockReachesTheTime, ()) {
  const auto zone = ShiftingZone::any();
  const LocalTime wanted = local_time(zone, zone.change) + any_quarter_hours(-8, 9);
  Instant expected = kOrigin - days{1};
  while (local_time(zone, expected) < wanted) expected += 1min;
  RC_ASSERT((instant_of(zone, wanted) == expected));
}

RC_GTEST_PROP(QuietHours, EndWhenTheClockFirstReachesTheirEnd, ()) {
  const auto zone = ShiftingZone::any();
  const QuietHours hours{any_quarter_hours(0, 96), any_quarter_hours(0, 96)};
  const Instant now = zone.change + 1min * any_int(-1500, 120);

  const LocalTime local = local_time(zone, now);
  const LocalDay today = local_day(zone, now);
  std::optional<Instant> expected;
  for (const LocalDay began : {today - days{1}, today}) {
    const LocalTime end = began + days{hours.until < hours.from ? 1 : 0} + hours.until;
    if (local < began + hours.from || local >= end) continue;
    for (expected = now; local_time(zone, *expected) < end;) *expected += 1min;
  }
  RC_ASSERT((quiet_end(zone, hours, now) == expected));
}

}  // namespace
}  // namespace notify::test
