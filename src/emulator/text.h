// Small tests on ASCII text.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace notify::emulator {

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

// One or more letters, digits or characters of `others`.
inline bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [others](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || others.find(c) != std::string_view::npos;
  });
}

inline bool is_project_id(std::string_view text) {
  return text.size() <= 100 && is_word(text, "-_.:");
}

}  // namespace notify::emulator
