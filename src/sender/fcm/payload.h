// The body of one request to FCM.
#pragma once

#include <cstdint>
#include <string>

#include "protocol/messages.h"

namespace notify::sender::fcm {

// Replaces `body`. `now` is in seconds since 1970.
void write_payload(const protocol::Push& push, const protocol::Target& target, std::int64_t now,
                   std::string& body);

}  // namespace notify::sender::fcm
