// The sender's figures in Prometheus's text format.
#pragma once

#include <string>
#include <vector>

#include "sender/ledger.h"
#include "sender/stats.h"

namespace notify::sender {

struct Snapshot {
  std::vector<Problem> problems;
  Ledger::Size held;
  core::PerLane<std::size_t> hints;
};

std::string metrics_text(const Stats& stats, const Snapshot& snapshot);

}  // namespace notify::sender
