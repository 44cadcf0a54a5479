// Publishes the ids of due rows, and marks a row when Kafka confirms its message.
#pragma once

#include <memory>
#include <unordered_map>

#include "core/urgency.h"
#include "extension/queue/scans.h"
#include "kafka/producer.h"

namespace notify::relay {

class Relay {
 public:
  // Does what can be done without waiting. Returns how long there is nothing to do.
  core::Duration cycle();

  // Readable when Kafka has news; -1 with no broker.
  [[nodiscard]] int socket() const;
  [[nodiscard]] std::string kafka_problem() const;

  // The settings, or the file that they name, may have changed.
  void reconfigure() { configure_at_ = {}; }
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  struct Hint {
    core::Lane lane;
    std::int32_t version;
  };

  void configure();
  [[nodiscard]] bool is_trickle() const;
  void mark();
  core::Duration publish();
  void collect_reports();
  void mark_delivered(queue::Store& store);
  void count_published(queue::Store& store, queue::Routing& routing);
  bool publish_due(queue::Store& store, queue::Routing& routing, core::Lane lane);
  void forget(std::int64_t id);

  kafka::Config config_;
  std::unique_ptr<kafka::Producer> producer_;
  Clock::time_point configure_at_;
  std::string config_error_;
  std::string delivery_error_;
  Clock::time_point next_log_at_;
  Clock::time_point mark_at_;
  core::RecentUrgency urgency_;

  queue::DueScan due_;

  std::unordered_map<std::int64_t, Hint> unmarked_;  // produced, and still PENDING
  core::PerLane<std::int64_t> unmarked_count_;
  std::vector<std::int64_t> delivered_;
};

}  // namespace notify::relay
