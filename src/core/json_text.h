// Text as a JSON string, without the JSON library's header.
#pragma once

#include <string>
#include <string_view>

namespace notify::core {

// Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

// For text known to be UTF-8, which seldom needs any escape.
void append_json_string(std::string& out, std::string_view text);

// What that takes, without the quotes.
std::size_t escaped_size(std::string_view text);

}  // namespace notify::core
