// Finding rows in the queue without wading through the dead index entries that finished rows
// leave behind, which an old snapshot anywhere in the cluster can keep for hours.
#pragma once

#include <functional>
#include <map>

#include "extension/queue/routing.h"
#include "extension/queue/signals.h"

namespace notify::queue {

// Spaces out a pass over everything: once a second, or less often if that would take more than a
// fiftieth of the time.
class SweepTimer {
 public:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_due() const { return Clock::now() >= next_; }
  void note_sweep(Clock::time_point began);

 private:
  Clock::time_point next_;
};

// Visits every PUBLISHED and SENDING row that no other transaction is changing.
void each_taken_row(Store& store, const std::function<void(const Work&)>& visit);

// When the longest-waiting unpaused row of the lane that no sender has yet fell due, or will.
optional<Instant> oldest_due(Store& store, core::Lane lane);

// Walks the PENDING rows of each stream in the order they fall due, and remembers how far it got.
// A commit of earlier rows moves it back, and so does a timer, for what no commit announces:
// a prepared transaction, or a row that was locked when it passed.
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

  // When the first row that the last walks found too early falls due.
  [[nodiscard]] Instant next_due() const { return std::min(next_due_.urgent, next_due_.bulk); }

 private:
  struct Position {
    Instant due_at = Instant{};
    std::int64_t id = 0;  // the last one passed, among those due at that very time
    SweepTimer timer;
  };
  enum class Turn : std::uint8_t { kExhausted, kOver, kNoRoom };

  Turn take_turn(pg::Table<Work>& table, const Stream& stream, core::Lane lane, Instant due_by,
                 const Visit& visit);

  signals::DueListener listener_;
  std::map<Stream, Position> positions_;
  core::PerLane<Stream> last_served_;
  core::PerLane<Instant> next_due_{Instant::max(), Instant::max()};
};

}  // namespace notify::queue
