// The chores that need no set-up. The worker does them, and where there is none, the senders do.
#pragma once

#include <functional>

#include "extension/queue/intake.h"

namespace notify::queue {

class Upkeep {
 public:
  using Clock = std::chrono::steady_clock;
  using InTransaction = std::function<void(const std::function<void()>&)>;

  // Does one small batch of each chore that is due, in a transaction each.
  void run(const InTransaction& in_transaction);

  void review_standbys_soon() { standbys_at_ = {}; }
  [[nodiscard]] Clock::time_point next_at() const { return std::min(standbys_at_, tidy_at_); }

 private:
  StandbyReview standbys_;
  Clock::time_point standbys_at_;
  Clock::time_point tidy_at_;
};

}  // namespace notify::queue
