// The background worker's life: it runs the relay and the upkeep, and outlives their errors.
#include "extension/relay/worker.h"

#include "extension/pg/transaction.h"
#include "extension/queue/upkeep.h"
#include "extension/relay/relay.h"
#include "extension/settings.h"

namespace notify::relay {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
namespace signals = queue::signals;

constexpr const char* kName = "notify_ext relay";
constexpr int kRestartSeconds = 2;
constexpr auto kPauseAfterError = 500ms;

// Whatever ALTER DATABASE says. A lost mark costs only a second hint, so commits need not wait.
constexpr std::array<std::array<const char*, 2>, 8> kPinnedSettings{{
    {"role", "none"},
    {"search_path", "pg_catalog, pg_temp"},
    {"default_transaction_isolation", "read committed"},
    {"default_transaction_read_only", "off"},
    {"synchronous_commit", "off"},
    {"session_replication_role", "origin"},
    {"jit", "off"},
    {"transaction_timeout", "0"},
}};

// One of the worker's jobs. An error pauses it, and is logged when it differs from the last.
class Job {
 public:
  // `step` returns how long it has nothing to do, and so does this.
  template <typename Step>
  Clock::duration run(Step&& step) {
    if (Clock::now() < paused_until_) return paused_until_ - Clock::now();
    try {
      const Clock::duration idle = step();
      if (Clock::now() > paused_until_ + 4 * kPauseAfterError) problem.clear();
      return idle;
    } catch (const std::exception&) {
      const pg::Failure failure = pg::Failure::current();
      std::string text = failure.message.data();
      if (failure.hint[0] != '\0') text.append(". ").append(failure.hint.data());
      if (text != problem && failure.sqlstate != ERRCODE_LOCK_NOT_AVAILABLE) {
        pg::report(WARNING, "notify_ext: " + text);
      }
      problem = std::move(text);
      paused_until_ = Clock::now() + kPauseAfterError;
      return kPauseAfterError;
    }
  }

  [[nodiscard]] bool is_paused() const { return Clock::now() < paused_until_; }

  std::string problem;

 private:
  Clock::time_point paused_until_;
};

class Worker {
 public:
  void step() {
    if (std::exchange(ConfigReloadPending, 0) != 0) {
      pg::call([] { ProcessConfigFile(PGC_SIGHUP); });
      relay_.reconfigure();
    }
    if (signals::take_standby_notice()) upkeep_.review_standbys_soon();
    const Clock::duration relay_idle = relay_job_.run([&] { return relay_.cycle(); });
    const Clock::duration upkeep_idle = upkeep_job_.run([&] {
      upkeep_.run(pg::in_worker_transaction);
      return upkeep_.next_at() - Clock::now();
    });
    signals::report_worker(relay_job_.problem.empty() ? upkeep_job_.problem : relay_job_.problem,
                           relay_.kafka_problem());
    flush_statistics();
    wait(std::min(relay_idle, upkeep_idle));
  }

  void close() { relay_.close(); }

 private:
  // Autovacuum goes by these, and Postgres flushes them only for ordinary sessions.
  void flush_statistics() {
    if (Clock::now() < flush_at_) return;
    flush_at_ = Clock::now() + 1s;
    pg::call([] { pgstat_report_stat(true); });
  }

  void wait(Clock::duration idle) {
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(idle).count();
    const int socket = relay_job_.is_paused() ? -1 : relay_.socket();
    pg::call([&] {
      if (timeout > 0) {
        WaitLatchOrSocket(MyLatch,
                          WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH |
                              (socket >= 0 ? WL_SOCKET_READABLE : 0),
                          socket, timeout, PG_WAIT_EXTENSION);
      }
      ResetLatch(MyLatch);
      CHECK_FOR_INTERRUPTS();
    });
  }

  Relay relay_;
  queue::Upkeep upkeep_;
  Job relay_job_;
  Job upkeep_job_;
  Clock::time_point flush_at_;
};

[[noreturn]] void serve() {
  const std::string database = settings::database();
  pg::call([&] {
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    BackgroundWorkerInitializeConnection(database.c_str(), nullptr, 0);
    for (const auto& [name, value] : kPinnedSettings) {
      if (GetConfigOption(name, true, false) == nullptr) continue;  // not in this version
      SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
    }
    pgstat_report_appname(kName);
  });
  signals::attach_worker();
  // Never deleted: Postgres exits with or without unwinding the stack, and then closes it.
  auto* worker = new Worker;
  pg::call([&] {
    before_shmem_exit(
        [](int, Datum self) { reinterpret_cast<Worker*>(DatumGetPointer(self))->close(); },
        PointerGetDatum(worker));
  });
  for (;;) worker->step();
}

}  // namespace

void register_worker() {
  BackgroundWorker worker{};
  worker.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
  worker.bgw_start_time = BgWorkerStart_RecoveryFinished;
  worker.bgw_restart_time = kRestartSeconds;
  strlcpy(worker.bgw_library_name, "notify_ext", sizeof worker.bgw_library_name);
  strlcpy(worker.bgw_function_name, "notify_relay_main", sizeof worker.bgw_function_name);
  strlcpy(worker.bgw_name, kName, sizeof worker.bgw_name);
  strlcpy(worker.bgw_type, kName, sizeof worker.bgw_type);
  RegisterBackgroundWorker(&worker);
}

}  // namespace notify::relay

extern "C" PGDLLEXPORT void notify_relay_main(Datum) {
  notify::pg::entry([] { notify::relay::serve(); });
}
