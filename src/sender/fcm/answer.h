// What one response from FCM means, taken alone.
#pragma once

#include <cstdint>
#include <string>

#include "sender/http/curl.h"

namespace notify::sender::fcm {

enum class Meaning : std::uint8_t {
  kAccepted,
  kDeadTarget,
  kSuspectTarget,  // APNs calls it dead, as it would every token after a sandbox mix-up
  kBadMessage,
  kWrongApp,     // APNs knows the token under another bundle id
  kWrongSender,  // the token is of another project; or our key is
  kPlatformKey,  // the project's APNs or Web Push key is refused
  kBadAccessToken,
  kMisconfigured,
  kOverQuota,
  kUnreachable,  // the request never left
  kUnknown,      // it may have been delivered
};

struct Answer {
  Meaning meaning = Meaning::kAccepted;
  std::string summary;  // codes and field names only, such as "404 UNREGISTERED"
  std::string advice;   // for a failure that someone must mend
  std::int64_t retry_after_ms = 0;
};

Answer interpret(const http::Response& response);

}  // namespace notify::sender::fcm
