#include "extension/queue/claim.h"

#include "extension/queue/dispatch.h"
#include "extension/settings.h"

namespace notify::queue {
namespace {

using core::Lane;
using Result = Dispatcher::Result;

// Rows that end or are deferred take no room, so this bounds the transaction.
constexpr std::size_t kMostRowsPerClaim = 5000;
// With Kafka, a row that is due for a whole lease is in no hurry.
constexpr std::chrono::milliseconds kRelayedScanInterval{250};

}  // namespace

class Claimer::Batch {
 public:
  explicit Batch(const protocol::ClaimRequest& request)
      : room_(request.room), bulk_room_(request.bulk_room) {}

  [[nodiscard]] std::size_t room(Lane lane) const {
    if (rows_ >= kMostRowsPerClaim) return 0;
    return lane == Lane::kBulk ? std::min(room_, bulk_room_) : room_;
  }

  bool may_send(const Work& work) {
    return settings::enabled() && !transitions.routing.is_paused(stream_of(work));
  }

  bool is_overdue(const Work& work) {
    return work.held_since && *work.held_since + settings::lease() <= store.now();
  }

  // Its hint may be lost, and while it is PUBLISHED it takes a place in the relay's window.
  bool is_stranded(const Work& work) {
    return work.state == State::kPublished && transitions.routing.is_live() && !may_send(work);
  }

  Result take(Found<Work>& work, Lane lane, std::uint32_t& route_count) {
    if (room(lane) == 0) return Result::kNoRoom;
    const std::size_t before = reply.pushes.size();
    const Result result = dispatcher_.dispatch(work, room(lane), reply.pushes);
    if (result != Result::kDone) return result;
    ++rows_;
    ++route_count;
    if (reply.pushes.size() > before) {
      const std::size_t requests = reply.pushes.back().targets.size();
      room_ -= requests;
      if (lane == Lane::kBulk) bulk_room_ -= requests;
    }
    return result;
  }

  void take_hinted(const protocol::Ids& hints, Lane lane) {
    for (const std::int64_t id : hints) {
      const Result result = room(lane) > 0 ? take_hinted(id, lane) : Result::kNoRoom;
      if (result == Result::kNoRoom) return;
      if (result == Result::kBusy) reply.busy[lane].push_back(id);
      ++reply.hints_used[lane];
    }
  }

  Store store{pg::Wait::kNever};
  Transitions transitions{store};
  protocol::ClaimReply reply;

 private:
  Result take_hinted(std::int64_t id, Lane lane) {
    auto work = store.work.find(id);
    if (!work) return Result::kDone;
    if (work->changing) return Result::kBusy;
    if (work->state == State::kSending || work->due_at > store.now()) return Result::kDone;
    if (work->state == State::kPending) work->published_at = store.now();  // ahead of the mark
    if (may_send(*work)) return take(*work, lane, reply.via_kafka);
    // The hint is spent, so the row must be published anew. If it is still PENDING, the new
    // version keeps the relay's mark from landing on it.
    return transitions.put_back(*work, progress_of(*work)) ? Result::kDone : Result::kBusy;
  }

  Dispatcher dispatcher_{transitions};
  std::size_t room_;
  std::size_t bulk_room_;
  std::size_t rows_ = 0;
};

protocol::ClaimReply Claimer::claim(const protocol::ClaimRequest& request) {
  due_.listen();
  Batch batch{request};
  const Instant now = batch.store.now();
  const bool relayed = settings::is_relayed_here();
  const bool scan_due = settings::enabled() && (!relayed || now >= next_due_scan_ ||
                                                now < next_due_scan_ - kRelayedScanInterval);
  if (settings::enabled() && due_.is_sweep_due()) find_overdue(batch);

  bool more = false;
  for (const Lane lane : core::kLanes) {
    // Overdue rows have waited longest, and a steady flow of hints must not starve them.
    more |= take_overdue(batch, lane);
    batch.take_hinted(request.hints[lane], lane);
    if (!scan_due) continue;
    more |= due_.walk(batch.store, batch.transitions.routing, lane,
                      relayed ? now - settings::lease() : now, [&](Found<Work>& work) {
                        return batch.take(work, lane, batch.reply.via_postgres) != Result::kNoRoom;
                      });
  }
  if (scan_due && !more) next_due_scan_ = now + kRelayedScanInterval;
  batch.transitions.flush();
  batch.reply.more = more;
  return std::move(batch.reply);
}

void Claimer::find_overdue(Batch& batch) {
  overdue_ = {};
  due_.sweep(batch.store, [&](const Work& work) {
    if (batch.is_overdue(work) && (batch.may_send(work) || batch.is_stranded(work))) {
      overdue_[batch.transitions.routing.lane(stream_of(work))].push_back(work.id);
    }
  });
}

bool Claimer::take_overdue(Batch& batch, Lane lane) {
  for (auto& ids = overdue_[lane]; !ids.empty(); ids.pop_front()) {
    auto work = batch.store.work.find(ids.front());
    if (!work || work->changing || !batch.is_overdue(*work)) continue;
    if (batch.may_send(*work)) {
      if (batch.take(*work, lane, batch.reply.via_postgres) == Result::kNoRoom) return true;
    } else if (batch.is_stranded(*work)) {
      batch.transitions.put_back(*work, progress_of(*work));
    }
  }
  return false;
}

void Claimer::wait_for_work(Duration timeout) const {
  // With the gate off, waking for each commit would only slow recording down.
  if (!settings::enabled()) return signals::nap(timeout);
  timeout = std::min(timeout, due_.next_due() - pg::clock_now());
  due_.wait_for_commit(std::max<Duration>(timeout, std::chrono::milliseconds{1}));
}

}  // namespace notify::queue
