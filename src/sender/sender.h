// The running sender: its parts, and the thread that keeps them in step with the database.
#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "sender/claimer.h"
#include "sender/heartbeat.h"
#include "sender/monitor.h"
#include "sender/options.h"
#include "sender/settler.h"

namespace notify::sender {

class Sender {
 public:
  // Throws if the options, the files that they name or the login are wrong.
  explicit Sender(Options options);

  // Stops claiming, then waits until all that was claimed is recorded. That may be for ever.
  void drain();
  std::size_t pushes_held() const { return ledger_.size().pushes; }

 private:
  void supervise(const std::stop_token& stop);
  std::vector<Problem> problems();
  void beat(const std::vector<Problem>& problems);
  void apply(const Settings& settings);
  void reread_kafka_properties();
  void set_database_problem(const std::string& detail);
  Snapshot snapshot();

  Options options_;
  kafka::Properties kafka_properties_;
  log::Trouble properties_trouble_;
  Database database_;
  Heartbeat heartbeat_{database_};
  log::Trouble database_trouble_;
  log::Trouble gate_trouble_;
  bool announced_ = false;  // the database has heard of us
  bool in_step_ = false;    // the last heartbeat went well

  std::mutex mutex_;
  std::string database_problem_ = "not connected yet";

  // Each part uses only those above it.
  Stats stats_;
  Ledger ledger_{stats_};
  Bell claim_bell_;
  Settler settler_;
  std::unique_ptr<Channel> channel_;
  HintReader hints_{stats_, claim_bell_};
  Claimer claimer_;
  Monitor monitor_;
  std::jthread supervisor_;
};

}  // namespace notify::sender
