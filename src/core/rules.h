// Whether a due notification may go out now.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "core/calendar.h"

namespace notify::core {

// The letters are stored.
enum class Status : char { kSent = 's', kSkipped = 'k', kDead = 'd' };
enum class Reason : char {
  kNone = '-',
  kOptedOut = 'o',
  kRateLimited = 'r',
  kNoToken = 'n',
  kExpired = 'e',
  kCancelled = 'c',
  kDigested = 'g',
};

struct Ending {
  Status status{};
  Reason reason = Reason::kNone;
  bool operator==(const Ending&) const = default;
};

constexpr Ending skipped(Reason reason) {
  return {Status::kSkipped, reason};
}

enum class Delay : char { kNone = '-', kRetry = 'r', kQuietHours = 'q', kCap = 'c', kDigest = 'g' };

// Come back at this time.
struct Deferral {
  Instant until;
  Delay cause{};
  bool operator==(const Deferral&) const = default;
};

using Decision = std::variant<Ending, Deferral>;

enum class Consent : std::uint8_t { kOptOut, kOptIn, kRequired };

// `choice` is what the user set, if anything.
bool is_enabled(Consent consent, std::optional<bool> choice);

// A notification's own expiry takes the place of its category's lifetime.
Instant expiry(Instant due_at, std::optional<Instant> expires_at, Duration ttl);

struct Circumstances {
  Instant now;
  Instant expiry;
  bool stopped = false;
  Consent consent{};
  std::optional<bool> choice;
  std::optional<Instant> quiet_until;  // set if the user's quiet hours apply now
};

// What keeps the notification from the user's devices, if anything does. Caps come later, so that
// only a notification that will really be sent uses one up.
std::optional<Decision> obstacle(const Circumstances& circumstances);

Decision over_cap(bool defer, Instant room_at);

}  // namespace notify::core
