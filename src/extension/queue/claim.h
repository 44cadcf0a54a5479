// Handing rows to a sender: those that its hints name, and those that Kafka did not bring.
#pragma once

#include <deque>

#include "extension/queue/scans.h"
#include "protocol/messages.h"

namespace notify::queue {

// One a backend, as it remembers where its scans stopped.
class Claimer {
 public:
  // In a transaction of its own.
  protocol::ClaimReply claim(const protocol::ClaimRequest& request);

  // Until a row may have fallen due, or for `timeout`. Outside any snapshot.
  void wait_for_work(Duration timeout) const;

 private:
  class Batch;

  void find_overdue(Batch& batch);
  bool take_overdue(Batch& batch, core::Lane lane);

  DueScan due_;
  Instant next_due_scan_;
  core::PerLane<std::deque<std::int64_t>> overdue_;
};

}  // namespace notify::queue
