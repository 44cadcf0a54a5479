#include "extension/queue/upkeep.h"

#include "extension/pg/transaction.h"
#include "extension/queue/routing.h"

namespace notify::queue {
namespace {

using namespace std::chrono_literals;

constexpr auto kInterval = 1s;
// Nothing announces the rollback that a standby copy waits for.
constexpr auto kStandbyInterval = 100ms;

// While a dump is being restored, a chore could undo or collide with rows still to come.
bool may_run() {
  if (!pg::is_installed()) return false;
  Store store{pg::Wait::kNever};
  return Routing{store}.is_live();
}

}  // namespace

void Upkeep::run(const InTransaction& in_transaction) {
  const Clock::time_point now = Clock::now();
  if (now >= standbys_at_) {
    standbys_at_ = now + kInterval;
    in_transaction([&] {
      if (!may_run()) return;
      Store store{pg::Wait::kNever};
      const StandbyReview::Left left = standbys_.review_batch(store);
      if (left == StandbyReview::Left::kWaiting) standbys_at_ = now + kStandbyInterval;
      if (left == StandbyReview::Left::kUnreviewed) standbys_at_ = now;
    });
  }
  if (now >= tidy_at_) {
    tidy_at_ = now + kInterval;
    in_transaction([&] {
      if (!may_run() || !pg::query_flag("SELECT notify_ext.tidy()")) return;
      // There is more. Leave delivery at least half of the time.
      tidy_at_ = Clock::now() + (Clock::now() - now);
    });
  }
}

}  // namespace notify::queue
