#include "core/rules.h"

namespace notify::core {

bool is_enabled(Consent consent, std::optional<bool> choice) {
  return consent == Consent::kRequired || choice.value_or(consent == Consent::kOptOut);
}

Instant expiry(Instant due_at, std::optional<Instant> expires_at, Duration ttl) {
  return expires_at.value_or(due_at + ttl);
}

std::optional<Decision> obstacle(const Circumstances& circumstances) {
  if (circumstances.stopped) return skipped(Reason::kCancelled);
  if (!is_enabled(circumstances.consent, circumstances.choice)) return skipped(Reason::kOptedOut);
  if (circumstances.now >= circumstances.expiry) return skipped(Reason::kExpired);
  if (circumstances.quiet_until) return Deferral{*circumstances.quiet_until, Delay::kQuietHours};
  return std::nullopt;
}

Decision over_cap(bool defer, Instant room_at) {
  if (defer) return Deferral{room_at, Delay::kCap};
  return skipped(Reason::kRateLimited);
}

}  // namespace notify::core
