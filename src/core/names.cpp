#include "core/names.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "core/icu_status.h"

namespace notify::core {
namespace {

constexpr std::size_t kLongestSpelling = 16 * kNameBytes;

bool is_padding(UChar32 c) {
  return c == 0xFEFF || c == 0x200B || u_isUWhiteSpace(c);
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

std::string ascii_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool is_lower_uuid(std::string_view id) {
  for (std::size_t i = 0; i < id.size(); ++i) {
    const bool dash = i == 8 || i == 13 || i == 18 || i == 23;
    if (dash ? id[i] != '-' : !is_digit(id[i]) && (id[i] < 'a' || id[i] > 'f')) return false;
  }
  return true;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::int32_t begin = 0;
  auto end = static_cast<std::int32_t>(text.size());
  UChar32 c = 0;
  for (std::int32_t next = begin; begin < end; begin = next) {
    U8_NEXT(bytes, next, end, c);  // NOLINT(bugprone-inc-dec-in-conditions)
    if (!is_padding(c)) break;
  }
  for (std::int32_t previous = end; begin < end; end = previous) {
    U8_PREV(bytes, begin, previous, c);
    if (!is_padding(c)) break;
  }
  return text.substr(begin, end - begin);
}

std::string fold(std::string_view name) {
  name = trim(name);
  // Ordering accents takes quadratic time, and text this long is no spelling of any name.
  if (name.size() > kLongestSpelling) return ascii_lower(name);
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; })) return ascii_lower(name);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(status);
  check(status);
  std::string folded;
  folder->normalize(icu::UnicodeString::fromUTF8(name), status).toUTF8String(folded);
  check(status);
  return std::string{trim(folded)};  // an accent on its own becomes a space and a combining one
}

std::string canonical_user_id(std::string_view id) {
  constexpr std::size_t kUuidChars = 36;
  if (id.size() == kUuidChars) {
    if (std::string lower = ascii_lower(id); is_lower_uuid(lower)) return lower;
  }
  return std::string{id};
}

bool may_be_iana_zone(std::string_view name) {
  const std::string lower = ascii_lower(name);
  if (lower == "localtime" || lower == "posixrules") return false;  // differ from host to host
  return std::ranges::none_of(lower, is_digit) || lower.starts_with("etc/gmt") ||
         lower == "est5edt" || lower == "cst6cdt" || lower == "mst7mdt" || lower == "pst8pdt";
}

}  // namespace notify::core
