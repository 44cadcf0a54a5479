#include "top/text.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cmath>

namespace notify::top {
namespace {

// Takes one character off the front. It is negative if the bytes are not UTF-8.
UChar32 take(std::string_view& text) {
  std::size_t length = 0;
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
  U8_NEXT(text, length, text.size(), character);
  text.remove_prefix(length);
  return character;
}

bool is_printable(UChar32 character) {
  return character >= 0 &&
         (U_GET_GC_MASK(character) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) == 0 &&
         u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) == 0;
}

int columns_of(UChar32 character) {
  const int jamo = u_getIntPropertyValue(character, UCHAR_HANGUL_SYLLABLE_TYPE);
  if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0 ||
      jamo == U_HST_VOWEL_JAMO || jamo == U_HST_TRAILING_JAMO) {
    return 0;
  }
  const int kind = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
  return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

std::string_view prefix_within(std::string_view text, int width) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = text.size() - rest.size();
    width -= columns_of(take(rest));
    if (width < 0) return text.substr(0, length);
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view before = text;
    safe += is_printable(take(text)) ? before.substr(0, before.size() - text.size()) : "\uFFFD";
  }
  return safe;
}

int width_of(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += columns_of(take(text));
  return width;
}

std::string cut(std::string_view text, int width) {
  if (width_of(text) <= width) return std::string{text};
  return width < 1 ? "" : std::string{prefix_within(text, width - 1)} + "…";
}

std::vector<std::string> wrap(std::string_view text, int width, std::size_t most_lines) {
  std::vector<std::string> lines;
  while (lines.size() + 1 < most_lines && width_of(text) > width) {
    std::size_t length = prefix_within(text, width).size();
    if (length == 0) break;
    if (const std::size_t space = text.rfind(' ', length); space != text.npos && space > 0) {
      length = space;
    }
    lines.emplace_back(text.substr(0, length));
    text.remove_prefix(length + (text[length] == ' ' ? 1 : 0));
  }
  lines.push_back(cut(text, width));
  return lines;
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

std::string number_text(std::int64_t number) {
  const std::string digits = fmt::to_string(fmt::group_digits(std::abs(number)));
  return number < 0 ? "-" + digits : digits;
}

std::string duration_text(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const std::int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d {:02}h", whole / 86400, whole / 3600 % 24);
}

}  // namespace notify::top
