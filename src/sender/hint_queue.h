// The hints of one lane, from Kafka until claim has used them. Not thread-safe.
#pragma once

#include <deque>
#include <vector>

#include "kafka/consumer.h"
#include "protocol/messages.h"
#include "sender/clock.h"

namespace notify::sender {

class HintQueue {
 public:
  static constexpr std::size_t kCapacity = 200'000;

  // Returns how many did not fit. Their rows are taken from Postgres after a lease.
  std::size_t add(const std::vector<kafka::Hint>& hints);

  // When offer() will have something.
  Time ready_at() const;
  std::size_t size() const { return fresh_.size() + busy_.size(); }

  // The hints stay here until resolve() says that they were used.
  protocol::Ids offer(std::size_t most, Time now);
  // Takes claim's answer to the last offer. Returns the offsets that are now safe to commit.
  kafka::Progress resolve(std::size_t used, protocol::Ids busy, Time now);

 private:
  struct Busy {
    kafka::Hint hint;
    Duration delay;
    Time due;
  };

  void sort_run();

  std::deque<kafka::Hint> fresh_;
  std::size_t sorted_ = 0;  // those behind these are as they arrived
  std::vector<Busy> busy_;
  std::size_t busy_offered_ = 0;
  std::size_t offered_ = 0;
  kafka::Progress used_;
};

}  // namespace notify::sender
