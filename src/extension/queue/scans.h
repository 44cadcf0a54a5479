// Finding rows in the queue without wading through the dead index entries that finished rows
// leave behind, which an old snapshot anywhere in the cluster can keep for hours.
#pragma once

#include <functional>
#include <map>

#include "extension/queue/routing.h"
#include "extension/queue/signals.h"

namespace notify::queue {

// A point between two rows of a stream: just after the row with this due time and id.
struct Mark {
  Instant due_at{};
  std::int64_t id = 0;
  auto operator<=>(const Mark&) const = default;
};

// When the longest-waiting unpaused row of the lane that no sender has yet fell due, or will.
optional<Instant> oldest_due(Store& store, core::Lane lane);

// Walks the PENDING rows of each stream in the order they fall due, and remembers how far it got.
// A commit of earlier rows moves it back.
class DueScan {
 public:
  // Returns false if there was no room for the row, which ends the walk.
  using Visit = std::function<bool(Found<Work>&)>;

  // Call before the transaction's snapshot is taken, so that it shows every commit heard of.
  void listen();
  void rewind_to(Instant due_at);
  void wait_for_commit(Duration timeout) const { listener_.wait(timeout); }

  // Visits the lane's unpaused rows that are due by `due_by`, giving its streams turns.
  // Returns whether any may be left.
  bool walk(Store& store, Routing& routing, core::Lane lane, Instant due_by, const Visit& visit);

  // Visits the PUBLISHED and SENDING rows, which lie at the front of their streams. It also moves
  // the walk back for what no commit announces: a prepared transaction, or a row that was locked.
  void sweep(Store& store, const std::function<void(const Work&)>& visit);
  [[nodiscard]] bool is_sweep_due() const { return Clock::now() >= sweep_at_; }

  // When the first row that the last walks found too early falls due.
  [[nodiscard]] Instant next_due() const { return std::min(next_due_.urgent, next_due_.bulk); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Track {
    Mark floor;     // there is no row before this
    Mark position;  // of the walk
    Mark reach;     // the furthest that the walk has been, while rows there may be under way
  };
  enum class Turn : std::uint8_t { kExhausted, kOver, kNoRoom };

  std::vector<Stream> update_streams(Store& store);
  Turn take_turn(Store& store, const Stream& stream, core::Lane lane, Instant due_by,
                 const Visit& visit);

  signals::DueListener listener_;
  std::map<Stream, Track> tracks_;
  Clock::time_point sweep_at_;
  Clock::time_point below_floor_at_;
  core::PerLane<Stream> last_served_;
  core::PerLane<Instant> next_due_{Instant::max(), Instant::max()};
};

}  // namespace notify::queue
