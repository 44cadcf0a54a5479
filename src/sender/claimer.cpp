#include "sender/claimer.h"

namespace notify::sender {
namespace {

constexpr Duration kPollInterval = 450ms;
constexpr Duration kLeastInterval = 1ms;   // lets a steady trickle share claims
constexpr Duration kRoomInterval = 100ms;  // room also comes with time alone
constexpr std::uint32_t kLongPollMs = 500;
constexpr std::uint32_t kShortPollMs = 10;  // room for bulk may come at any moment
constexpr std::size_t kLeastOffer = 100;    // stale hints take no room
constexpr std::uint32_t kSmallBulkClaim = 256;
constexpr std::size_t kMostWaitingReports = 10'000;

}  // namespace

Claimer::Claimer(const std::string& conninfo, HintReader& hints, Channel& channel, Ledger& ledger,
                 Stats& stats, Bell& bell)
    : procedure_("claim", conninfo, stats),
      hints_(hints),
      channel_(channel),
      ledger_(ledger),
      stats_(stats),
      bell_(bell),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Claimer::set_mode(Mode mode) {
  if (mode_.exchange(mode) != mode) bell_.ring();
}

void Claimer::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    // What is sent and cannot be recorded would be sent again, so send no more than that.
    const bool may_claim =
        mode_ != Mode::kOff && ledger_.size().waiting_reports < kMostWaitingReports;
    const Room room = may_claim ? channel_.room() : Room{};
    const Time now = Clock::now();
    const Time due = room.total > 0 ? due_at(room) : now + kRoomInterval;
    if (due <= now) {
      claim(room, stop);
    } else {
      bell_.wait_until(due, stop);
    }
  }
  stopped_ = true;
}

Time Claimer::due_at(Room room) const {
  if (mode_ == Mode::kNoBroker || more_.urgent || (more_.bulk && room.bulk > 0)) return not_before_;
  const core::PerLane<Time> hints = hints_.ready_at();
  return std::max(not_before_, std::min({last_claim_ + kPollInterval, hints.urgent,
                                         room.bulk > 0 ? hints.bulk : kNever}));
}

void Claimer::claim(Room room, const std::stop_token& stop) {
  if (urgency_.holds()) room.bulk = std::min(room.bulk, kSmallBulkClaim);
  // Urgent hints get a claim of their own, though not two in a row.
  const bool urgent_alone = had_bulk_ && hints_.ready_at().urgent <= Clock::now();
  if (urgent_alone) room.bulk = 0;
  had_bulk_ = false;
  const auto offer_for = [](std::size_t free) {
    return free > 0 ? std::max(free, kLeastOffer) : 0;
  };
  protocol::ClaimRequest request{hints_.offer({offer_for(room.total), offer_for(room.bulk)}),
                                 room.total, room.bulk, 0};
  if (mode_ == Mode::kNoBroker) request.wait_ms = room.bulk > 0 ? kLongPollMs : kShortPollMs;

  last_claim_ = Clock::now();
  std::optional<protocol::ClaimReply> reply = procedure_.call(request, stop);
  if (!reply) return;
  const std::size_t taken = reply->pushes.size() + reply->via_kafka + reply->via_postgres;
  if (!reply->pushes.empty() && reply->pushes.front().lane == core::Lane::kUrgent) {
    urgency_.note();
  }
  had_bulk_ = reply->hints_used.bulk > 0;
  if (!reply->pushes.empty()) channel_.send(ledger_.add(std::move(reply->pushes), last_claim_));
  hints_.resolve(*reply);
  ++stats_.claims;
  stats_.via_kafka += reply->via_kafka;
  stats_.via_postgres += reply->via_postgres;

  more_.urgent = reply->more && taken > 0;
  more_.bulk = reply->more || (more_.bulk && room.bulk == 0);
  // A call that had a reason and got nowhere must not turn into a busy loop.
  const bool got_somewhere = taken + reply->hints_used.urgent + reply->hints_used.bulk > 0;
  if (got_somewhere ||
      (request.wait_ms == 0 && !reply->more && request.hints.urgent.empty() &&
       request.hints.bulk.empty()) ||
      (request.wait_ms > 0 && Clock::now() - last_claim_ >= request.wait_ms * 1ms)) {
    fruitless_.reset();
    not_before_ = last_claim_ + kLeastInterval;
  } else {
    not_before_ = last_claim_ + fruitless_.next();
  }
}

}  // namespace notify::sender
