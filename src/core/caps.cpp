#include "core/caps.h"

#include <algorithm>

namespace notify::core {
namespace {

Instant period_end(LocalDay first_day, Span span, const Zone& zone,
                   Instant after = Instant::min()) {
  return instant_of(zone, first_day + std::chrono::days{span == Span::kDay ? 1 : 7}, after);
}

}  // namespace

Instant next_period_at(const Counter& counter, Span span, const Zone& zone) {
  return std::max(counter.closes_at, period_end(counter.first_day, span, zone));
}

Counter counter_at(const std::optional<Counter>& stored, Span span, const Zone& zone, Instant now) {
  if (stored && now < next_period_at(*stored, span, zone)) return *stored;
  const LocalDay today = local_day(zone, now);
  const LocalDay first_day = span == Span::kDay ? today : monday_of(today);
  return {first_day, now, period_end(first_day, span, zone, now), 0};
}

bool holds_place(const Counter& counter, std::optional<Instant> charged_at) {
  return counter.used > 0 && charged_at && *charged_at >= counter.opened_at;
}

}  // namespace notify::core
