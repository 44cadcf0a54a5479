// The fields of FCM's SendMessageRequest.
#pragma once

#include <span>
#include <string_view>

namespace notify::emulator {

enum class Kind {
  kString,
  kBool,
  kNumber,
  kEnum,
  kDuration,
  kStringList,
  kObject,
  kFreeObject,
  kTarget,
  kData,
  kAndroidTtl,
  kColor,
  kAnalyticsLabel,
  kLink,
  kApnsHeaders,
  kWebpushHeaders,
};

struct Field {
  std::string_view name;
  Kind kind = Kind::kString;
  std::span<const Field> members{};  // an object's fields, or an enum's values
};

std::span<const Field> request_fields();

// Takes a name in snake_case or in lowerCamelCase.
const Field* find_field(std::span<const Field> fields, std::string_view name);

}  // namespace notify::emulator
