#include "extension/queue/scans.h"

namespace notify::queue {
namespace {

constexpr int kRowsPerTurn = 256;
constexpr std::int64_t kAfterEveryId = INT64_MAX;

// In order. One whose rows have all gone is listed until vacuum.
std::vector<Stream> list_streams(Store& store) {
  pg::Scan<Work> campaigns{store.work, Work::kQueue};
  pg::Scan<Work> categories{store.work, Work::kQueue};
  std::vector<Stream> streams;
  bool taken = false;
  Stream found;
  const auto columns = std::tie(taken, found.category_id, found.campaign);
  while ((!streams.empty() &&
          campaigns.first_entry(columns, false, found.category_id, pg::Above{found.campaign})) ||
         categories.first_entry(columns, false, pg::Above{found.category_id})) {
    streams.push_back(found);
  }
  return streams;
}

bool flows_in(core::Lane lane, Routing& routing, const Stream& stream) {
  return routing.lane(stream) == lane && !routing.is_paused(stream);
}

}  // namespace

void SweepTimer::note_sweep(Clock::time_point began) {
  const auto now = Clock::now();
  next_ = now + std::max<Clock::duration>(std::chrono::seconds{1}, (now - began) * 50);
}

void each_taken_row(Store& store, const std::function<void(const Work&)>& visit) {
  for (auto& scan = store.work.seek(Work::kQueue, true); const auto work = scan.next();) {
    if (!work->changing) visit(*work);
  }
}

optional<Instant> oldest_due(Store& store, core::Lane lane) {
  Routing routing{store};
  optional<Instant> oldest;
  const auto note = [&](const Work& work) {
    oldest = std::min(oldest.value_or(work.due_at), work.due_at);
  };
  each_taken_row(store, [&](const Work& work) {
    if (work.state == State::kPublished && flows_in(lane, routing, stream_of(work))) note(work);
  });
  for (const Stream& stream : list_streams(store)) {
    if (!flows_in(lane, routing, stream)) continue;
    const auto first =
        store.work.seek(Work::kQueue, false, stream.category_id, stream.campaign).next();
    if (first) note(*first);
  }
  return oldest;
}

void DueScan::listen() {
  rewind_to(listener_.take_earliest());
}

void DueScan::rewind_to(Instant due_at) {
  for (auto& [stream, position] : positions_) {
    if (due_at > position.due_at) continue;
    position.due_at = std::max(due_at, Instant{});
    position.id = 0;
  }
}

bool DueScan::walk(Store& store, Routing& routing, core::Lane lane, Instant due_by,
                   const Visit& visit) {
  next_due_[lane] = Instant::max();
  std::vector<Stream> streams = list_streams(store);
  std::erase_if(positions_, [&](const auto& entry) {
    return !std::ranges::binary_search(streams, entry.first);
  });
  std::erase_if(streams, [&](const Stream& stream) { return !flows_in(lane, routing, stream); });
  std::ranges::rotate(streams, std::ranges::upper_bound(streams, last_served_[lane]));
  while (!streams.empty()) {
    std::vector<Stream> unfinished;
    for (Stream& stream : streams) {
      const Turn turn = take_turn(store.work, stream, lane, due_by, visit);
      if (turn == Turn::kNoRoom) return true;
      if (turn == Turn::kOver) unfinished.push_back(std::move(stream));
    }
    streams = std::move(unfinished);
  }
  return false;
}

DueScan::Turn DueScan::take_turn(pg::Table<Work>& table, const Stream& stream, core::Lane lane,
                                 Instant due_by, const Visit& visit) {
  Position& position = positions_[stream];
  const auto began = SweepTimer::Clock::now();
  const bool sweeping = position.timer.is_due();
  if (sweeping) position = {};

  // An index scan takes one range, so first the rest of the ties, and then the later times.
  pg::Scan<Work> scan{table, Work::kQueue};
  bool among_ties = position.id != kAfterEveryId && position.due_at != Instant{};
  const auto seek_later_times = [&] {
    scan.seek(false, stream.category_id, stream.campaign, pg::Above{position.due_at});
  };
  if (among_ties) {
    scan.seek(false, stream.category_id, stream.campaign, position.due_at, pg::Above{position.id});
  } else {
    seek_later_times();
  }

  for (int rows = 0; rows < kRowsPerTurn; ++rows) {
    auto work = scan.next();
    if (!work && std::exchange(among_ties, false)) {
      seek_later_times();
      work = scan.next();
    }
    if (sweeping && rows == 0) position.timer.note_sweep(began);
    if (!work || work->due_at > due_by) {
      if (work) next_due_[lane] = std::min(next_due_[lane], work->due_at);
      if (due_by >= position.due_at) position = {due_by, kAfterEveryId, position.timer};
      return Turn::kExhausted;
    }
    const Position passed{work->due_at, work->id, position.timer};
    if (!work->changing && !visit(*work)) {
      position = {passed.due_at, passed.id - 1, passed.timer};
      return Turn::kNoRoom;
    }
    position = passed;
    last_served_[lane] = stream;
  }
  return Turn::kOver;
}

}  // namespace notify::queue
