#include "core/keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

namespace notify::core {
namespace {

constexpr std::size_t kApnsCollapseBytes = 64;
constexpr std::size_t kWebTopicChars = 32;

bool is_base64url(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
         c == '_';
}

bool is_header_safe(char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

bool can_take(Platform platform, std::string_view key) {
  switch (platform) {
    case Platform::kWeb:
      // Apple's web push service decodes the topic as base64, which no length of 4n + 1 can be.
      return key.size() <= kWebTopicChars && key.size() % 4 != 1 &&
             std::ranges::all_of(key, is_base64url);
    case Platform::kIos:
      return key.size() <= kApnsCollapseBytes && std::ranges::all_of(key, is_header_safe);
    case Platform::kAndroid:
      break;
  }
  return key.size() <= kApnsCollapseBytes;  // Android states no limit; this one is known to work
}

}  // namespace

Digest digest(std::string_view text) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(text.data(), text.size()));
  return std::bit_cast<Digest>(canonical);
}

std::int64_t device_id(std::string_view token) {
  return static_cast<std::int64_t>(XXH3_64bits(token.data(), token.size()));
}

std::int32_t user_hash(std::string_view user_id) {
  return static_cast<std::int32_t>(XXH3_64bits(user_id.data(), user_id.size()) >> 33);
}

std::string collapse_key_for(Platform platform, std::string_view key) {
  if (can_take(platform, key)) return std::string{key};
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string hashed;
  for (const unsigned char byte : digest(key)) hashed += {kHex[byte >> 4], kHex[byte & 15]};
  return hashed;
}

}  // namespace notify::core
