#include "extension/queue/scans.h"

namespace notify::queue {
namespace {

constexpr int kRowsPerTurn = 256;
// Beyond its reach, a sweep takes this many PENDING rows in a row for the start of the backlog.
constexpr int kBacklogRows = 256;
constexpr std::int64_t kAfterEveryId = INT64_MAX;

Mark before(const Work& work) {
  return {work.due_at, work.id - 1};
}

Mark after(const Work& work) {
  return {work.due_at, work.id};
}

// The rows of one stream that lie beyond a mark.
class StreamScan {
 public:
  StreamScan(Store& store, const Stream& stream, Mark from)
      : scan_(store.work, Work::kQueue),
        stream_(stream),
        from_(from),
        among_ties_(from.id != kAfterEveryId && from.due_at != Instant{}) {
    // An index scan takes one range, so first the rest of the ties, and then the later times.
    if (among_ties_) {
      scan_.seek(stream.category_id, stream.campaign, from.due_at, pg::Above{from.id});
    } else {
      seek_later_times();
    }
  }

  optional<Found<Work>> next() {
    auto work = scan_.next();
    if (work || !std::exchange(among_ties_, false)) return work;
    seek_later_times();
    return scan_.next();
  }

 private:
  void seek_later_times() {
    scan_.seek(stream_.category_id, stream_.campaign, pg::Above{from_.due_at});
  }

  pg::Scan<Work> scan_;
  const Stream& stream_;
  Mark from_;
  bool among_ties_;
};

// In order. One whose rows have all gone is listed until vacuum.
std::vector<Stream> list_streams(Store& store) {
  pg::Scan<Work> campaigns{store.work, Work::kQueue};
  pg::Scan<Work> categories{store.work, Work::kQueue};
  std::vector<Stream> streams;
  Stream found;
  const auto columns = std::tie(found.category_id, found.campaign);
  while ((!streams.empty() &&
          campaigns.first_entry(columns, found.category_id, pg::Above{found.campaign})) ||
         categories.first_entry(columns, pg::Above{found.category_id})) {
    streams.push_back(found);
  }
  return streams;
}

bool flows_in(core::Lane lane, Routing& routing, const Stream& stream) {
  return routing.lane(stream) == lane && !routing.is_paused(stream);
}

// A pass comes once a second, or less often if it would take more than one part in `parts`.
std::chrono::steady_clock::time_point next_pass(std::chrono::steady_clock::duration took,
                                                int parts) {
  return std::chrono::steady_clock::now() +
         std::max<decltype(took)>(std::chrono::seconds{1}, took * parts);
}

}  // namespace

optional<Instant> oldest_due(Store& store, core::Lane lane) {
  Routing routing{store};
  optional<Instant> oldest;
  for (const Stream& stream : list_streams(store)) {
    if (!flows_in(lane, routing, stream)) continue;
    for (StreamScan scan{store, stream, {}}; const auto work = scan.next();) {
      if (work->state == State::kSending) continue;
      oldest = std::min(oldest.value_or(work->due_at), work->due_at);
      break;
    }
  }
  return oldest;
}

void DueScan::listen() {
  rewind_to(listener_.take_earliest());
}

void DueScan::rewind_to(Instant due_at) {
  const Mark mark{std::max(due_at, Instant{}), 0};
  for (auto& [stream, track] : tracks_) {
    track.floor = std::min(track.floor, mark);
    track.position = std::min(track.position, mark);
  }
}

std::vector<Stream> DueScan::update_streams(Store& store) {
  std::vector<Stream> streams = list_streams(store);
  std::erase_if(tracks_, [&](const auto& entry) {
    return !std::ranges::binary_search(streams, entry.first);
  });
  return streams;
}

void DueScan::sweep(Store& store, const std::function<void(const Work&)>& visit) {
  const auto began = Clock::now();
  const bool below_floor = began >= below_floor_at_;
  for (const Stream& stream : update_streams(store)) {
    Track& track = tracks_[stream];
    StreamScan scan{store, stream, below_floor ? Mark{} : track.floor};
    auto work = scan.next();
    track.floor = work ? before(*work) : Mark{store.now(), 0};
    Mark last_held;
    for (int pending = 0; work && work->due_at <= store.now() && pending < kBacklogRows;
         work = scan.next()) {
      if (work->state == State::kPending) {
        if (!work->changing) track.position = std::min(track.position, before(*work));
        pending += after(*work) > track.reach ? 1 : 0;
      } else {
        if (!work->changing) visit(*work);
        last_held = after(*work);
        pending = 0;
      }
    }
    track.position = std::max(track.position, std::min(track.floor, Mark{store.now(), 0}));
    track.reach = std::max(track.position, last_held);
  }
  const Clock::duration took = Clock::now() - began;
  // Under the floor lie the dead entries, and wading through them holds up delivery. Only a
  // prepared transaction, or an edit by hand, can put a row there unannounced.
  if (below_floor) below_floor_at_ = next_pass(took, max_prepared_xacts > 0 ? 50 : 1000);
  sweep_at_ = next_pass(below_floor ? Clock::duration{} : took, 50);
}

bool DueScan::walk(Store& store, Routing& routing, core::Lane lane, Instant due_by,
                   const Visit& visit) {
  next_due_[lane] = Instant::max();
  std::vector<Stream> streams = update_streams(store);
  std::erase_if(streams, [&](const Stream& stream) { return !flows_in(lane, routing, stream); });
  std::ranges::rotate(streams, std::ranges::upper_bound(streams, last_served_[lane]));
  while (!streams.empty()) {
    std::vector<Stream> unfinished;
    for (Stream& stream : streams) {
      const Turn turn = take_turn(store, stream, lane, due_by, visit);
      if (turn == Turn::kNoRoom) return true;
      if (turn == Turn::kOver) unfinished.push_back(std::move(stream));
    }
    streams = std::move(unfinished);
  }
  return false;
}

DueScan::Turn DueScan::take_turn(Store& store, const Stream& stream, core::Lane lane,
                                 Instant due_by, const Visit& visit) {
  Track& track = tracks_[stream];
  StreamScan scan{store, stream, track.position};
  for (int rows = 0; rows < kRowsPerTurn; ++rows) {
    auto work = scan.next();
    if (!work || work->due_at > due_by) {
      if (work) next_due_[lane] = std::min(next_due_[lane], work->due_at);
      track.position = std::max(track.position, Mark{due_by, kAfterEveryId});
      return Turn::kExhausted;
    }
    const Mark passed = after(*work);  // the visit may change the row
    if (work->state == State::kPending && !work->changing) {
      if (!visit(*work)) return Turn::kNoRoom;
      last_served_[lane] = stream;
    }
    track.position = passed;
    track.reach = std::max(track.reach, passed);
  }
  return Turn::kOver;
}

}  // namespace notify::queue
