#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

namespace notify::emulator {

struct Stats {
  int64_t requests = 0;
  int64_t delivered = 0;
  int64_t unanswered = 0;
  std::map<std::string_view, int64_t> answers{};
  int64_t token_requests = 0;
  int64_t tokens_issued = 0;
  int64_t connections_total = 0;
  int64_t peak_streams = 0;
  int64_t stream_limit_errors = 0;
  int64_t in_flight = 0;
  int64_t peak_in_flight = 0;
  int64_t first_at_us = 0;
  int64_t last_at_us = 0;

  void reset() { *this = Stats{.in_flight = in_flight, .peak_in_flight = in_flight}; }
};

// Counts a send request from its arrival until it is answered or abandoned.
class InFlight {
 public:
  explicit InFlight(Stats& stats) : stats_(stats) {
    stats_.peak_in_flight = std::max(stats_.peak_in_flight, ++stats_.in_flight);
  }
  ~InFlight() {
    --stats_.in_flight;
    if (!answered_) ++stats_.unanswered;
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;

  void mark_answered() { answered_ = true; }

 private:
  Stats& stats_;
  bool answered_ = false;
};

}  // namespace notify::emulator
