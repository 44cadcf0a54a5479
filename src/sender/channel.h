// A way to reach devices. The rest of the sender knows nothing of FCM but this.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "protocol/messages.h"

namespace notify::sender {

// One push to one of its targets. The push stays in place until the outcome is given.
struct Request {
  const protocol::Push* push = nullptr;
  std::uint32_t index = 0;

  const protocol::Target& target() const { return push->targets[index]; }
};

struct Outcome {
  Request request;
  core::Verdict verdict{};
  std::int64_t retry_after_ms = 0;
  std::string answer;
};

// How many more requests a channel wants now.
struct Room {
  std::uint32_t total = 0;
  std::uint32_t bulk = 0;
};

struct Problem {
  std::string component;
  std::string detail;  // what is wrong and what to do

  bool operator==(const Problem&) const = default;
};

// Every function may be called from any thread, and none waits for the network.
class Channel {
 public:
  struct Listener {
    std::function<void(std::vector<Outcome>&)> on_outcomes;
    std::function<void()> on_room;  // room() has grown from nothing
  };

  virtual ~Channel() = default;

  virtual Room room() = 0;
  // Each request gets exactly one outcome.
  virtual void send(const std::vector<Request>& requests) = 0;
  // Holds every request that has not started, now and from now on.
  virtual void give_back() = 0;
  virtual std::vector<Problem> problems() = 0;
};

}  // namespace notify::sender
