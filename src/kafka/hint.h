// What goes over Kafka, and under which names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/types.h"

namespace notify::kafka {

std::string topic_name(std::string_view prefix, core::Lane lane);
std::string group_name(std::string_view prefix);
// Whether Kafka takes the names made from this prefix.
bool is_valid_prefix(std::string_view prefix);

std::string hint_key(std::int32_t user_hash);  // hexadecimal
std::string hint_value(std::int64_t id);       // decimal
std::optional<std::int64_t> parse_hint(std::string_view value);

}  // namespace notify::kafka
