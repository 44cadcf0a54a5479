#include "core/caps.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "zones.h"

namespace notify::test {
namespace {

using namespace core;

// As the ledger does it.
bool try_to_send(std::optional<Counter>& stored, int cap, Span span, const Zone& zone,
                 Instant now) {
  Counter counter = counter_at(stored, span, zone, now);
  if (counter.used >= cap) return false;
  ++counter.used;
  stored = counter;
  return true;
}

RC_GTEST_PROP(Caps, AllowExactlyTheFirstOfEachLocalDayOrWeek, (bool weekly)) {
  const ShiftingZone zone{any_quarter_hours(-48, 53), 1h * any_int(0, 2), kOrigin + 50h};
  const int cap = any_int(1, 4);
  std::map<std::string, int> asked;
  std::optional<Counter> stored;
  Instant now = kOrigin;
  for (int i = 0; i < 60; ++i) {
    now += 1min * any_int(0, 700);
    const LocalDay day = local_day(zone, now);
    const bool expected = ++asked[weekly ? week_key(day) : day_key(day)] <= cap;
    RC_ASSERT((try_to_send(stored, cap, weekly ? Span::kWeek : Span::kDay, zone, now) == expected));
  }
}

RC_GTEST_PROP(Caps, GiveATravellerNoMoreDaysThanTheCalendarHas, ()) {
  std::optional<Counter> stored;
  std::optional<LocalDay> last_day;
  Instant now = kOrigin;
  for (int i = 0; i < 60; ++i) {
    now += 1min * any_int(0, 400);
    const ShiftingZone zone{any_quarter_hours(-48, 57)};
    const std::optional<Counter> before = stored;
    if (!try_to_send(stored, 1, Span::kDay, zone, now)) continue;
    RC_ASSERT((local_day(zone, now) > last_day));
    RC_ASSERT(!before || now >= before->closes_at);
    last_day = local_day(zone, now);
  }
}

RC_GTEST_PROP(Caps, HaveRoomAgainAtTheTimeTheyGive, (bool weekly)) {
  const Span span = weekly ? Span::kWeek : Span::kDay;
  const ShiftingZone home{any_quarter_hours(-48, 57)};
  const ShiftingZone away{any_quarter_hours(-48, 57)};
  Counter full = counter_at(std::nullopt, span, home, kOrigin + 1min * any_int(0, 10'000));
  full.used = 1;
  const Instant room_at = next_period_at(full, span, away);
  RC_ASSERT(counter_at(full, span, away, room_at - 1us).used == 1);
  RC_ASSERT(counter_at(full, span, away, room_at).used == 0);
}

TEST(Caps, ARetryKeepsItsPlaceOnlyInTheDayThatCountedIt) {
  const ShiftingZone utc{0min};
  Counter counter = counter_at(std::nullopt, Span::kDay, utc, kOrigin + 23h);
  counter.used = 1;
  EXPECT_TRUE(holds_place(counter, kOrigin + 23h));
  EXPECT_FALSE(holds_place(counter, std::nullopt));
  Counter next = counter_at(counter, Span::kDay, utc, kOrigin + 25h);
  next.used = 1;
  EXPECT_FALSE(holds_place(next, kOrigin + 23h));
}

}  // namespace
}  // namespace notify::test
