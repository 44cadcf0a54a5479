// What backends, senders and the worker tell each other through shared memory. All of it only
// saves time: without the preload, or after a crash, scans on a timer find the same work.
#pragma once

#include <array>

#include "core/types.h"
#include "extension/pg/datum.h"

namespace notify::queue::signals {

void install();

// These take effect when the transaction commits.
void announce_due(core::Instant due_at);
void announce_standby();

// Follows announce_due() from all processes.
class DueListener {
 public:
  // The earliest time announced since the last call: Instant::max() if there was none, and
  // Instant::min() if that cannot be known.
  core::Instant take_earliest();
  // Returns at the next announcement, or at once if one is not yet taken.
  void wait(core::Duration timeout) const;

 private:
  std::uint64_t heard_ = 0;
};

// Whether announce_standby() was called since this was last asked.
bool take_standby_notice();

// Returns early for a signal, such as a reload of the settings.
void nap(core::Duration timeout);

// About how many rows are PUBLISHED; the relay counts them afresh now and then.
std::int64_t published(core::Lane lane);
void set_published(core::Lane lane, std::int64_t count);
void add_published(core::Lane lane, std::int64_t change);
// Wakes the relay once fewer than `count` are.
void wake_relay_below(core::Lane lane, std::int64_t count);

struct WorkerState {
  int pid = 0;  // 0: not running
  core::Instant seen_at;
  std::array<char, 512> problem{};
  std::array<char, 512> kafka_problem{};
};

// Makes this process the one that commits wake, until it exits.
void attach_worker();
void report_worker(const std::string& problem, const std::string& kafka_problem);
WorkerState worker_state();

}  // namespace notify::queue::signals
