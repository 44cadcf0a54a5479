#include "kafka/hint.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace notify::kafka {
namespace {

constexpr std::size_t kMaxTopicName = 249;

bool is_topic_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
         c == '_' || c == '-';
}

}  // namespace

std::string topic_name(std::string_view prefix, core::Lane lane) {
  return std::string{prefix} +
         (lane == core::Lane::kUrgent ? "notification.send" : "notification.send.bulk");
}

std::string group_name(std::string_view prefix) {
  return std::string{prefix} + "notification.sender";
}

bool is_valid_prefix(std::string_view prefix) {
  return std::ranges::all_of(prefix, is_topic_character) &&
         topic_name(prefix, core::Lane::kBulk).size() <= kMaxTopicName;
}

std::string hint_key(std::int32_t user_hash) {
  std::array<char, 8> text{};
  const auto written =
      std::to_chars(text.begin(), text.end(), static_cast<std::uint32_t>(user_hash), 16);
  return {text.begin(), written.ptr};
}

std::string hint_value(std::int64_t id) {
  return std::to_string(id);
}

std::optional<std::int64_t> parse_hint(std::string_view value) {
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), id);
  if (error != std::errc{} || end != value.data() + value.size() || id <= 0) return std::nullopt;
  return id;
}

}  // namespace notify::kafka
