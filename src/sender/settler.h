// Records outcomes and renews leases, in batches, on a connection of its own.
#pragma once

#include <atomic>
#include <thread>

#include "sender/ledger.h"
#include "sender/procedure.h"

namespace notify::sender {

class Settler {
 public:
  Settler(const std::string& conninfo, Ledger& ledger, Stats& stats);

  void set_lease(Duration lease);
  void record(std::vector<Outcome>& outcomes);

 private:
  void run(const std::stop_token& stop);
  // Returns whether there was anything to say.
  bool settle(const std::stop_token& stop);

  Procedure<protocol::SettleRequest, protocol::SettleReply> procedure_;
  Ledger& ledger_;
  Stats& stats_;
  Bell bell_;
  std::atomic<Duration> lease_{60s};
  std::vector<Ledger::Entry*> unrecorded_;  // were busy, or the call failed
  bool failing_ = false;  // then new reports stay in the ledger, where they hold back claims
  std::jthread thread_;
};

}  // namespace notify::sender
