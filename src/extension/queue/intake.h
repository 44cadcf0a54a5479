// Getting a message into the queue, once for each user and key, without ever waiting.
#pragma once

#include "extension/queue/rows.h"

namespace notify::queue {

// Gives the message an id and queues it, or with an `error` ends it DEAD. Nothing is returned if
// the key is taken, or is held by an open transaction; then a standby copy awaits its outcome.
optional<std::int64_t> record(Store& store, Message message, const std::string& error);

// Works through the standby copies: one whose key came free is queued, one whose key is now taken
// for good is dropped.
class StandbyReview {
 public:
  enum class Left : std::uint8_t { kNone, kWaiting, kUnreviewed };
  Left review_batch(Store& store);

 private:
  std::int64_t last_id_ = 0;
  bool any_waiting_ = false;
};

}  // namespace notify::queue
