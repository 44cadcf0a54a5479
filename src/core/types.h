// The vocabulary that the extension and the sender share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace notify::core {

enum class Lane : std::uint8_t { kUrgent, kBulk };
inline constexpr std::array kLanes{Lane::kUrgent, Lane::kBulk};  // in order of precedence

template <typename T>
struct PerLane {
  T urgent{};
  T bulk{};

  T& operator[](Lane lane) { return lane == Lane::kUrgent ? urgent : bulk; }
  const T& operator[](Lane lane) const { return lane == Lane::kUrgent ? urgent : bulk; }
};

enum class Platform : std::uint8_t { kIos, kAndroid, kWeb };
enum class TargetKind : std::uint8_t { kToken, kFid };

// What became of one request to one device.
enum class Verdict : std::uint8_t {
  kAccepted,
  kDeadTarget,  // not delivered, and the registration is to be removed
  kRejected,    // not delivered, and this message never will be; the device stays
  kRetry,       // may or may not have been delivered; costs a retry
  kHeld,        // not delivered, through no fault of message or device; costs no retry
};

}  // namespace notify::core
