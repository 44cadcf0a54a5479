// One look at the pipeline, through the views that notify_monitor may read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sender/database.h"

namespace notify::top {

// All text is printable. Durations are in seconds, and rates are for a second.

struct Finding {
  std::string component;
  bool ok = false;
  std::string detail;
};

struct Lane {
  std::string name;
  std::int64_t due = 0, sending = 0, later = 0, paused = 0;
  std::optional<double> longest_wait;
  double rate = 0;
};

struct Outcomes {
  std::string category;
  std::int64_t sent = 0, skipped = 0, dead = 0;
  std::optional<double> success_rate, mean_delay;
  std::string commonest_skip;
};

struct Campaign {
  std::string name;
  std::int64_t total = 0, unfinished = 0, dead = 0;
  double percent_done = 0, rate = 0;
  std::optional<double> time_left;
  bool paused = false;
};

struct Reading {
  std::string database;
  std::string time;
  std::vector<Finding> health;
  std::vector<Lane> lanes;
  std::vector<Outcomes> outcomes;
  std::vector<Campaign> campaigns;

  [[nodiscard]] std::size_t problems() const;
};

// Throws if not even the health can be read. If the rest cannot, that is one more finding.
Reading read(sender::Database& database);

}  // namespace notify::top
