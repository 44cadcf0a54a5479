#include "sender/json_text.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace notify::sender {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_json_string(std::string& out, std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    out += json_string(text);
  } else {
    out.append(1, '"').append(text).append(1, '"');
  }
}

}  // namespace notify::sender
