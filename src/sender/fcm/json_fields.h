// Reads JSON that may have any shape.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace notify::sender::fcm {

// Null if there is no such member.
inline const nlohmann::json& child(const nlohmann::json& parent, const char* name) {
  static const nlohmann::json null;
  const auto found = parent.find(name);
  return found != parent.end() ? *found : null;
}

// Empty if there is no such string.
inline std::string text_at(const nlohmann::json& parent, const char* name) {
  const nlohmann::json& value = child(parent, name);
  return value.is_string() ? value.get<std::string>() : std::string{};
}

}  // namespace notify::sender::fcm
