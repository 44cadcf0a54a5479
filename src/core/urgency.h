// While urgent rows come too, bulk ones move in small batches, so that none waits behind a large
// one.
#pragma once

#include <chrono>

namespace notify::core {

class RecentUrgency {
 public:
  void note() { until_ = Clock::now() + std::chrono::seconds{5}; }
  [[nodiscard]] bool holds() const { return Clock::now() < until_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point until_;
};

}  // namespace notify::core
