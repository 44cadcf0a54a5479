// Recording what became of the requests that a sender made.
#pragma once

#include "protocol/messages.h"

namespace notify::queue {

// In a transaction of its own.
protocol::SettleReply settle(protocol::SettleRequest request);

}  // namespace notify::queue
