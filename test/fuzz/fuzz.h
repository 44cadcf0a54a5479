// What the fuzz targets share. Each defines notify::fuzz::run, and is a program of its own.
#pragma once

#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string_view>

namespace notify::fuzz {

void run(std::string_view input);

inline void require(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this does not hold\n", where.file_name(), where.line());
  std::abort();
}

// Whether PostgreSQL could hold it as text.
inline bool is_text(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  UChar32 c = 1;
  for (std::size_t at = 0; at < text.size() && c > 0;) U8_NEXT(bytes, at, text.size(), c);
  return c > 0;
}

// Takes the text up to the next "|", which keeps seeds of several parts readable.
inline std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find('|'));
  input.remove_prefix(std::min(part.size() + 1, input.size()));
  return part;
}

}  // namespace notify::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  notify::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
