#include "extension/queue/signals.h"

#include <atomic>
#include <new>
#include <utility>

#include "extension/settings.h"

namespace notify::queue::signals {
namespace {

using core::Instant;

// A listener that falls further behind than this many commits scans from the start.
constexpr std::size_t kRingSize = 16'384;
// With nothing to wait on, a sender looks this often.
constexpr std::chrono::milliseconds kPollInterval{50};

struct Window {
  std::atomic<std::int64_t> published{0};
  std::atomic<std::int64_t> wake_below{0};
};

struct Shared {
  slock_t lock{};  // over the ring's writes and `worker`
  std::atomic<std::uint64_t> announced{0};
  std::array<std::atomic<Instant>, kRingSize> ring;
  ConditionVariable news{};
  std::atomic<bool> standby{false};
  core::PerLane<Window> windows;
  std::atomic<Latch*> worker_latch{nullptr};
  std::atomic<Oid> worker_database{InvalidOid};
  WorkerState worker;
};

Shared* shared = nullptr;
shmem_request_hook_type next_request_hook = nullptr;
shmem_startup_hook_type next_startup_hook = nullptr;

struct {
  Instant due_at = Instant::max();
  bool standby = false;
  bool wake_worker = false;
} at_commit;

bool has_worker_here() {
  return shared != nullptr && shared->worker_database == MyDatabaseId;
}

void wake_worker() {
  if (Latch* latch = shared->worker_latch; latch != nullptr && has_worker_here()) SetLatch(latch);
}

void on_transaction_event(XactEvent event, void*) {
  if (event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT && event != XACT_EVENT_PREPARE)
    return;
  const auto news = std::exchange(at_commit, {});
  if (event != XACT_EVENT_COMMIT || shared == nullptr) return;
  if (news.due_at != Instant::max()) {
    SpinLockAcquire(&shared->lock);
    shared->ring[shared->announced % kRingSize] = news.due_at;
    ++shared->announced;
    SpinLockRelease(&shared->lock);
    ConditionVariableBroadcast(&shared->news);
  }
  if (news.standby) shared->standby = true;
  if (news.wake_worker) wake_worker();
}

void request_memory() {
  if (next_request_hook != nullptr) next_request_hook();
  RequestAddinShmemSpace(sizeof(Shared));
}

void set_up_memory() {
  if (next_startup_hook != nullptr) next_startup_hook();
  bool found = false;
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  shared = static_cast<Shared*>(ShmemInitStruct("notify_ext", sizeof(Shared), &found));
  if (!found) {
    new (shared) Shared;
    SpinLockInit(&shared->lock);
    ConditionVariableInit(&shared->news);
  }
  LWLockRelease(AddinShmemInitLock);
}

void set_worker(const WorkerState& state) {
  SpinLockAcquire(&shared->lock);
  shared->worker = state;
  SpinLockRelease(&shared->lock);
}

void detach_worker(int, Datum) {
  shared->worker_latch = nullptr;
  set_worker({});
}

}  // namespace

void install() {
  next_request_hook = std::exchange(shmem_request_hook, request_memory);
  next_startup_hook = std::exchange(shmem_startup_hook, set_up_memory);
  RegisterXactCallback(on_transaction_event, nullptr);
}

void announce_due(Instant due_at) {
  if (at_commit.due_at == Instant::max()) {
    at_commit.wake_worker |= settings::enabled() && settings::is_relayed_here();
  }
  at_commit.due_at = std::min(at_commit.due_at, due_at);
}

void announce_standby() {
  at_commit.standby = true;
  at_commit.wake_worker = true;
}

Instant DueListener::take_earliest() {
  if (shared == nullptr) return Instant::min();
  const std::uint64_t first = std::exchange(heard_, shared->announced);
  if (heard_ - first >= kRingSize) return Instant::min();
  Instant earliest = Instant::max();
  for (std::uint64_t i = first; i < heard_; ++i) {
    earliest = std::min(earliest, shared->ring[i % kRingSize].load());
  }
  const bool overwritten_meanwhile = shared->announced - first >= kRingSize;
  return overwritten_meanwhile ? Instant::min() : earliest;
}

void nap(core::Duration timeout) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  pg::call([&] {
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
              std::max<long>(milliseconds, 1), PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  });
}

void DueListener::wait(core::Duration timeout) const {
  if (shared == nullptr) return nap(std::min<core::Duration>(timeout, kPollInterval));
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout);
  pg::call([&] {
    ConditionVariablePrepareToSleep(&shared->news);
    if (shared->announced == heard_) {
      ConditionVariableTimedSleep(&shared->news, milliseconds.count(), PG_WAIT_EXTENSION);
    }
    ConditionVariableCancelSleep();
    CHECK_FOR_INTERRUPTS();
  });
}

bool take_standby_notice() {
  return shared->standby.exchange(false);
}

std::int64_t published(core::Lane lane) {
  return std::max<std::int64_t>(shared->windows[lane].published, 0);
}

void set_published(core::Lane lane, std::int64_t count) {
  shared->windows[lane].published = count;
}

void add_published(core::Lane lane, std::int64_t change) {
  if (!has_worker_here()) return;
  Window& window = shared->windows[lane];
  const std::int64_t published = window.published += change;
  if (published < window.wake_below && window.wake_below.exchange(0) != 0) wake_worker();
}

void wake_relay_below(core::Lane lane, std::int64_t count) {
  shared->windows[lane].wake_below = count;
  add_published(lane, 0);
}

void attach_worker() {
  shared->worker_database = MyDatabaseId;
  shared->worker_latch = MyLatch;
  pg::call([] { before_shmem_exit(detach_worker, 0); });
  report_worker({}, {});
}

void report_worker(const std::string& problem, const std::string& kafka_problem) {
  WorkerState state{MyProcPid, pg::clock_now()};
  pg::copy_text(state.problem, problem.c_str());
  pg::copy_text(state.kafka_problem, kafka_problem.c_str());
  set_worker(state);
}

WorkerState worker_state() {
  if (!has_worker_here()) return {};
  SpinLockAcquire(&shared->lock);
  const WorkerState state = shared->worker;
  SpinLockRelease(&shared->lock);
  return state;
}

}  // namespace notify::queue::signals
