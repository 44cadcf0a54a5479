// Made-up time zones with one clock change, and instants near it.
#pragma once

#include <rapidcheck.h>

#include "core/calendar.h"

namespace notify::test {

using namespace std::chrono_literals;

inline constexpr core::Instant kOrigin = std::chrono::sys_days{2027y / 1 / 1};

// Uniform whatever the test case's size.
inline int any_int(int least, int above) {
  return *rc::gen::resize(100, rc::gen::inRange(least, above));
}

inline std::chrono::minutes any_quarter_hours(int least, int above) {
  return 15min * any_int(least, above);
}

struct ShiftingZone final : core::Zone {
  explicit ShiftingZone(std::chrono::minutes offset, std::chrono::minutes shift = {},
                        core::Instant at = kOrigin)
      : before(offset), after(offset + shift), change(at) {}

  static ShiftingZone any() {
    return ShiftingZone{any_quarter_hours(-48, 53), any_quarter_hours(-4, 5),
                        kOrigin + any_quarter_hours(0, 96)};
  }

  [[nodiscard]] std::chrono::seconds offset_at(core::Instant at) const override {
    return at < change ? before : after;
  }

  std::chrono::minutes before;
  std::chrono::minutes after;
  core::Instant change;
};

}  // namespace notify::test
