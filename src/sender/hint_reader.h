// Reads Kafka on a thread of its own, so that neither a slow broker nor a slow database holds up
// the other.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "kafka/consumer.h"
#include "sender/channel.h"
#include "sender/event_fd.h"
#include "sender/hint_queue.h"
#include "sender/log.h"
#include "sender/stats.h"

namespace notify::sender {

class HintReader {
 public:
  HintReader(Stats& stats, Bell& on_hints);

  // Empty brokers mean no broker.
  void follow(const kafka::Config& config);
  // Starts to commit the offsets and leave the group. Destruction waits for that.
  void stop() { thread_.request_stop(); }

  core::PerLane<Time> ready_at() const;
  core::PerLane<std::size_t> size() const;
  core::PerLane<protocol::Ids> offer(core::PerLane<std::size_t> most);
  void resolve(const protocol::ClaimReply& reply);

  std::optional<Problem> problem() const;

 private:
  void run(const std::stop_token& stop);
  void replace_consumer(const kafka::Config& config);
  void read();

  Stats& stats_;
  Bell& on_hints_;
  EventFd wake_;
  log::Throttle kafka_log_;
  log::Throttle hint_log_;

  mutable std::mutex mutex_;
  kafka::Config wanted_;
  std::unique_ptr<kafka::Consumer> consumer_;  // changed only by our thread
  std::string failure_;
  core::PerLane<HintQueue> queues_;

  std::jthread thread_;
};

}  // namespace notify::sender
