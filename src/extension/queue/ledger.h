// The stored counters behind the caps. A counter's row lock is what keeps senders that claim at
// the same moment from both taking its last place.
#pragma once

#include "core/caps.h"
#include "extension/queue/routing.h"

namespace notify::queue {

class Ledger {
 public:
  Ledger(Store& store, Routing& routing) : store_(store), routing_(routing) {}

  struct Charge {
    enum Result : std::uint8_t { kDone, kBusy, kOverCap } result{};
    Instant room_at{};  // with kOverCap
  };

  // Gives the row a place under each cap that applies, unless it already holds one.
  Charge charge(Work& work, const std::string& user_id, const core::Zone& zone);
  // Gives back the places that the row holds. False if a counter is busy.
  bool refund(Work& work);

  // Keeps, or takes back, the changes since the last call of either.
  void keep() { changes_.clear(); }
  void undo();

 private:
  struct Cap {
    std::int32_t scope;
    std::int32_t limit;
    core::Span span;
  };
  struct Change {
    Found<Usage> row;
    std::int32_t by;
  };

  std::vector<Cap> caps_of(const Work& work);
  bool apply(Found<Usage> row, bool exists, std::int32_t by);

  Store& store_;
  Routing& routing_;
  std::vector<Change> changes_;
};

}  // namespace notify::queue
