// Applying every rule to one due row, and leasing it if it is to be sent.
#pragma once

#include "extension/queue/composer.h"
#include "extension/queue/digests.h"
#include "extension/queue/recipient.h"
#include "extension/queue/transitions.h"
#include "protocol/messages.h"

namespace notify::queue {

class Dispatcher {
 public:
  enum class Result : std::uint8_t { kDone, kBusy, kNoRoom };

  explicit Dispatcher(Transitions& transitions);

  // Appends to `pushes` one of at most `room` targets, or ends or defers the row.
  // A row that would fit whole in a later claim is sliced only if `pushes` is empty.
  Result dispatch(Found<Work>& work, std::size_t room, std::vector<protocol::Push>& pushes);

 private:
  optional<core::Decision> obstacle(const Work& work, const Message& message, Instant expiry,
                                    const Recipient& recipient);
  std::vector<protocol::Target> targets(const std::string& user_id, const core::Progress& progress,
                                        std::size_t most);

  Transitions& transitions_;
  Store& store_;
  Routing& routing_;
  pg::Zone default_zone_;
  Digests digests_{store_, routing_};
  Composer composer_{store_};
};

}  // namespace notify::queue
