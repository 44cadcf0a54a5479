// Every push that this sender holds, from its claim until its report is recorded.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "sender/channel.h"
#include "sender/clock.h"
#include "sender/stats.h"

namespace notify::sender {

class Ledger {
 public:
  struct Entry : protocol::Push {
    std::vector<protocol::DeviceResult> results;
    std::size_t unanswered = 0;
    Time leased;
    std::list<Entry>::iterator place;
  };

  explicit Ledger(Stats& stats) : stats_(stats) {}

  std::vector<Request> add(std::vector<protocol::Push> pushes, Time leased);
  // Returns true if take_answered() had nothing before, and has something now.
  bool record(std::vector<Outcome>& outcomes);

  // Pushes with every target answered, oldest first. They stay here until remove().
  std::vector<Entry*> take_answered(std::size_t most);
  void remove(const std::vector<Entry*>& entries);

  // The leases last taken or renewed at or before `cutoff`, and the note that they were renewed.
  std::vector<protocol::Lease> leases_until(Time cutoff) const;
  void mark_renewed(Time cutoff, Time now);

  struct Size {
    std::size_t pushes = 0;
    std::size_t unanswered_requests = 0;
    std::size_t waiting_reports = 0;
  };
  Size size() const;

 private:
  Stats& stats_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // by `leased`, oldest first
  std::vector<Entry*> answered_;
  std::size_t unanswered_ = 0;
};

}  // namespace notify::sender
