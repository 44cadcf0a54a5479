// Reads hints as a member of the senders' group. No call waits for the network.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kafka/client.h"

namespace notify::kafka {

struct Hint {
  std::int64_t id = 0;
  std::int64_t offset = 0;
  std::int32_t partition = 0;
};

// For each partition, the offset of the last hint that has been dealt with.
using Progress = std::map<std::int32_t, std::int64_t>;

class Consumer {
 public:
  struct Events {
    core::PerLane<std::vector<Hint>> hints;
    std::size_t garbled = 0;  // messages dropped as they held no id
    std::vector<LogLine> logs;
  };

  // Throws Error for a bad configuration. Destruction commits the stored offsets and leaves the
  // group, and takes two seconds at most.
  explicit Consumer(const Config& config);

  void join_group();

  // Readable when poll() has something, or status() has changed.
  int fd() const { return client_.fd(); }
  Events poll();

  // Only what is stored here gets committed.
  void store(core::Lane lane, const Progress& progress);

  Status status() const { return client_.status(); }
  // Not empty if this Consumer must be replaced.
  std::string fatal_error() const { return client_.fatal_error(); }

 private:
  const char* name_of(core::Lane lane) const { return rd_kafka_topic_name(client_.topic(lane)); }

  Client client_;
};

}  // namespace notify::kafka
