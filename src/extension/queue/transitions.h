// Every change of a notification's state. Each raises the row's version, and returns false, having
// changed nothing, if another transaction got to the row first.
#pragma once

#include <map>

#include "core/progress.h"
#include "extension/queue/ledger.h"

namespace notify::queue {

template <typename Row>
core::Progress progress_of(const Row& row) {
  return {row.reached.value_or(std::vector<std::int64_t>{}), row.trouble};
}

// A new PENDING row for the message.
Work work_for(const Message& message);

class Transitions {
 public:
  explicit Transitions(Store& tables) : store(tables), routing(tables), ledger(tables, routing) {}

  bool publish(Found<Work>& work);
  bool lease(Found<Work>& work, const core::Progress& progress, bool sliced);
  // To PENDING, keeping its place in the queue.
  bool put_back(Found<Work>& work, const core::Progress& progress);
  bool apply(Found<Work>& work, const core::Progress& progress, const core::Decision& decision);
  // Every device has been tried: ends the row or sets its retry.
  bool end_round(Found<Work>& work, core::Progress& progress);
  bool cancel(Found<Work>& work);
  // From DEAD to PENDING, with all its retries again.
  bool revive(const Found<Outcome>& outcome, const Message& message);

  // Records a row that ends without ever having been queued.
  void stillbirth(const Message& message, std::string_view error);
  // Records devices that accepted the push after its lease had gone. The version stays, as the
  // row may be another sender's by now.
  bool note_late_success(std::int64_t id, std::int32_t version,
                         const std::vector<std::int64_t>& devices);

  // Writes the tallies. Call it last.
  void flush();

  Store& store;
  Routing routing;
  Ledger ledger;

 private:
  template <typename Row>
  void save(Row& row, const core::Progress& progress);
  bool move(Found<Work>& work, State state);
  bool finish(Found<Work>& work, const core::Progress& progress, core::Ending ending);
  void insert_outcome(const Work& work, core::Ending ending);
  void tally(const Outcome& outcome, const std::string& campaign, int change, Instant due_at);
  bool settle_ledger(bool written);

  std::map<std::tuple<Instant, Stream, core::Status, core::Reason>, Tally> tallies_;
  core::PerLane<std::int64_t> published_;
};

}  // namespace notify::queue
