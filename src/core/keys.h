// Fixed-size stand-ins for text of any length. They are stored, so they must never change.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/types.h"

namespace notify::core {

using Digest = std::array<unsigned char, 16>;

Digest digest(std::string_view text);

// The same token is the same device, even after it was removed and registered again.
std::int64_t device_id(std::string_view token);

// Keys a user's Kafka messages, so that one sender sees them all and the broker learns no user id.
std::int32_t user_hash(std::string_view user_id);

// `key` if the platform's collapse field can take it, otherwise a 32-character hash.
std::string collapse_key_for(Platform platform, std::string_view key);

}  // namespace notify::core
