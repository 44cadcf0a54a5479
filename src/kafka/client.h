// What producer and consumer share: the handle, its event queue, and a watch on the cluster.
#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "core/types.h"
#include "kafka/config.h"

namespace notify::kafka {

struct LogLine {
  bool warning = false;
  std::string text;
};

// The result of the latest look at the cluster, which is taken every two seconds.
struct Status {
  bool known = false;   // false until the first look has ended
  std::string problem;  // empty if a broker answers and both topics exist

  bool ok() const { return known && problem.empty(); }
  bool operator==(const Status&) const = default;
};

class Client {
 public:
  struct Role {
    rd_kafka_type_t type;
    Properties defaults;  // the user's properties override these
    Properties fixed;     // but not these
    std::chrono::milliseconds close_wait;
  };

  // Does not wait for the network. Throws Error.
  Client(const Config& config, const Role& role);
  // Waits `close_wait` at most; after that the closing goes on in the background, and it is still
  // safe to exit().
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  rd_kafka_t* handle() const;
  rd_kafka_topic_t* topic(core::Lane lane) const;

  // Readable when drain() has something, or status() has changed.
  int fd() const;
  // Passes on each waiting event that is not a log line or an error. Never blocks.
  void drain(std::vector<LogLine>& logs, const std::function<void(rd_kafka_event_t*)>& handle);

  Status status() const;
  // Not empty if the client is beyond repair and must be replaced.
  std::string fatal_error() const;

 private:
  class Shared;
  std::shared_ptr<Shared> shared_;
  std::chrono::milliseconds close_wait_;
  std::thread watcher_;
};

}  // namespace notify::kafka
