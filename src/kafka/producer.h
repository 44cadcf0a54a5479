// Publishes hints from inside a Postgres background worker. No call waits for the network, no
// callback runs on another thread, and every thread that it starts has all signals blocked.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kafka/client.h"

namespace notify::kafka {

class Producer {
 public:
  static constexpr int kMaxUnreported = 50'000;

  struct Delivery {
    std::int64_t id = 0;
    bool ok = false;  // if not, the broker may still have stored it
  };

  struct Events {
    std::vector<Delivery> deliveries;
    std::string last_error;  // of the last failure in `deliveries`
    std::vector<LogLine> logs;
  };

  // Throws Error for a bad configuration. Missing topics are created in the background, now and
  // whenever they vanish. Destruction drops what is unreported and takes half a second at most.
  // exit() is safe after that, and also with a Producer still alive.
  explicit Producer(const Config& config);

  // If true, poll() reports the outcome within about 10 s. False if the message was not taken:
  // kMaxUnreported is reached, or the topic is known to be missing.
  bool produce(core::Lane lane, std::int32_t user_hash, std::int64_t id);

  // Readable when poll() has something, or status() has changed.
  int fd() const { return client_.fd(); }
  Events poll();

  // Kept current while idle too. Produce only while it is ok().
  Status status() const { return client_.status(); }
  // Not empty if this Producer must be replaced.
  std::string fatal_error() const { return client_.fatal_error(); }

 private:
  Client client_;
};

}  // namespace notify::kafka
