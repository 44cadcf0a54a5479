// Totals since the start, for the heartbeat and the metrics.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/types.h"

namespace notify::sender {

inline constexpr std::array kVerdictNames{"accepted", "dead_target", "rejected", "retry", "held"};

struct Stats {
  using Count = std::atomic<std::uint64_t>;

  std::array<Count, kVerdictNames.size()> verdicts;
  Count via_kafka;
  Count via_postgres;
  Count claims;
  Count settles;
  Count database_errors;
  Count garbled_hints;
  Count dropped_hints;
};

}  // namespace notify::sender
