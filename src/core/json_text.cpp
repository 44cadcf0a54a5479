#include "core/json_text.h"

#include <array>
#include <nlohmann/json.hpp>

namespace notify::core {
namespace {

constexpr auto kEscapedSizes = [] {
  std::array<std::uint8_t, 256> sizes{};
  for (std::size_t c = 0; c < sizes.size(); ++c) sizes[c] = c < ' ' ? 6 : 1;
  for (const unsigned char c : std::string_view{"\"\\\n\r\t\b\f"}) sizes[c] = 2;
  return sizes;
}();

}  // namespace

std::size_t escaped_size(std::string_view text) {
  std::size_t size = 0;
  for (const unsigned char c : text) size += kEscapedSizes[c];
  return size;
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_json_string(std::string& out, std::string_view text) {
  if (escaped_size(text) > text.size()) {
    out += json_string(text);
  } else {
    out.append(1, '"').append(text).append(1, '"');
  }
}

}  // namespace notify::core
