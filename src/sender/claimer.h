// Keeps the channel supplied, by calling claim whenever there is room and a reason to.
#pragma once

#include <atomic>
#include <thread>

#include "core/urgency.h"
#include "sender/channel.h"
#include "sender/hint_reader.h"
#include "sender/ledger.h"
#include "sender/procedure.h"

namespace notify::sender {

class Claimer {
 public:
  enum class Mode { kOff, kKafka, kNoBroker };

  // `bell` rings when hints or room have come.
  Claimer(const std::string& conninfo, HintReader& hints, Channel& channel, Ledger& ledger,
          Stats& stats, Bell& bell);

  void set_mode(Mode mode);
  // Lets the claim under way end, and makes no other.
  void stop() { thread_.request_stop(); }
  bool stopped() const { return stopped_; }

 private:
  void run(const std::stop_token& stop);
  Time due_at(Room room) const;
  void claim(Room room, const std::stop_token& stop);

  Procedure<protocol::ClaimRequest, protocol::ClaimReply> procedure_;
  HintReader& hints_;
  Channel& channel_;
  Ledger& ledger_;
  Stats& stats_;
  Bell& bell_;
  std::atomic<Mode> mode_ = Mode::kOff;
  std::atomic<bool> stopped_ = false;

  Time last_claim_ = kLongAgo;
  Time not_before_ = kLongAgo;
  core::RecentUrgency urgency_;
  bool had_bulk_ = false;  // the last claim
  Backoff fruitless_{1ms, 100ms};
  core::PerLane<bool> more_;  // Postgres may hold rows of that lane for the taking

  std::jthread thread_;
};

}  // namespace notify::sender
