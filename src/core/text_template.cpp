#include "core/text_template.h"

#include <unicode/messagepattern.h>
#include <unicode/msgfmt.h>
#include <unicode/uchar.h>

#include <charconv>
#include <cmath>
#include <set>
#include <vector>

#include "core/content.h"
#include "core/locale.h"
#include "core/names.h"

namespace notify::core {
namespace {

// Twice what a push holds, which also bounds the depth to which ICU recurses.
constexpr std::size_t kPatternBytes = 8192;

std::string to_utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

// The stretches of the text that apostrophes make literal. The last may run to the end.
std::vector<icu::UnicodeString> quotations(const icu::MessagePattern& pattern) {
  const icu::UnicodeString& text = pattern.getPatternString();
  std::vector<icu::UnicodeString> found;
  std::int32_t opened = -1;
  std::int32_t last_skipped = -1;
  for (std::int32_t i = 0; i < pattern.countParts(); ++i) {
    if (pattern.getPartType(i) != UMSGPAT_PART_TYPE_SKIP_SYNTAX) continue;
    const std::int32_t at = pattern.getPart(i).getIndex();
    // Of two apostrophes that stand for one, ICU keeps the first and skips the second.
    const bool doubled = text.charAt(at - 1) == u'\'' && last_skipped != at - 1;
    last_skipped = at;
    if (doubled) continue;
    if (opened >= 0) found.emplace_back(text, opened, at - opened);
    opened = opened >= 0 ? -1 : at;
  }
  if (opened >= 0) found.emplace_back(text, opened);
  return found;
}

// ICU reads an apostrophe before a brace as the start of a quotation, and would show the
// variable's name to the user in place of its value.
void refuse_quoted_variable(const icu::MessagePattern& pattern, const std::string& what) {
  for (icu::UnicodeString& quoted : quotations(pattern)) {
    quoted.findAndReplace(u" ", u"");
    for (auto at = quoted.indexOf(u'{'); at >= 0; at = quoted.indexOf(u'{', at + 1)) {
      if (const UChar32 next = quoted.char32At(at + 1); u_isalnum(next) || next == u'_') {
        throw UsageError(
            "an apostrophe in " + what + " turns the variable after it into plain text",
            "Before a brace, write two apostrophes or the typographic one (’).");
      }
    }
  }
}

void check_format(const std::string& format, const std::string& name, const std::string& what) {
  static const std::set<std::string> known{"number", "spellout", "ordinal", "duration"};
  if (known.contains(format)) return;
  throw UsageError(what + " formats \"" + excerpt(name) + "\" as a " + excerpt(format),
                   format == "date" || format == "time"
                       ? "Format dates and times in SQL, and pass the text."
                       : "Use plural, select, selectordinal, number, spellout or ordinal.");
}

// ICU takes any word for a branch, and would silently never choose a misspelt one.
void check_plural_branches(const icu::MessagePattern& pattern, std::int32_t start,
                           const std::string& what) {
  static const std::set<std::string> known{"zero", "one", "two", "few", "many", "other"};
  for (std::int32_t i = start; i < pattern.getLimitPartIndex(start); ++i) {
    if (pattern.getPartType(i) == UMSGPAT_PART_TYPE_MSG_START) i = pattern.getLimitPartIndex(i);
    if (pattern.getPartType(i) != UMSGPAT_PART_TYPE_ARG_SELECTOR) continue;
    const std::string branch = to_utf8(pattern.getSubstring(pattern.getPart(i)));
    if (!branch.starts_with('=') && !known.contains(branch)) {
      throw UsageError(what + " has the plural branch \"" + excerpt(branch) + "\"",
                       "Use zero, one, two, few, many or other, or an exact value such as =1.");
    }
  }
}

// Each variable, and whether it must be a number.
std::map<std::string, bool> variables_of(const icu::MessagePattern& pattern,
                                         const std::string& what) {
  std::map<std::string, bool> variables;
  for (std::int32_t i = 0; i < pattern.countParts(); ++i) {
    if (pattern.getPartType(i) != UMSGPAT_PART_TYPE_ARG_START) continue;
    const UMessagePatternArgType type = pattern.getPart(i).getArgType();
    const std::string name = to_utf8(pattern.getSubstring(pattern.getPart(i + 1)));
    if (type == UMSGPAT_ARG_TYPE_SIMPLE) {
      check_format(fold(to_utf8(pattern.getSubstring(pattern.getPart(i + 2)))), name, what);
    } else if (UMSGPAT_ARG_TYPE_HAS_PLURAL_STYLE(type)) {
      check_plural_branches(pattern, i, what);
    }
    variables[name] |= type != UMSGPAT_ARG_TYPE_NONE && type != UMSGPAT_ARG_TYPE_SELECT;
  }
  return variables;
}

icu::Formattable as_number(const std::string& name, std::string_view value) {
  value = trim(value);
  const char* begin = value.data();
  const char* end = begin + value.size();
  if (std::int64_t whole = 0;
      std::from_chars(begin, end, whole) == std::from_chars_result{end, std::errc{}}) {
    return {whole};
  }
  if (double real = 0;
      std::from_chars(begin, end, real) == std::from_chars_result{end, std::errc{}} &&
      std::isfinite(real)) {
    return {real};
  }
  throw RenderError("variable \"" + name + "\" is not a number");
}

// More than a push can show; a text that repeats a huge value must not multiply it.
std::string_view shown_part(std::string_view value) {
  return value.substr(0, 2 * kPayloadBytes);
}

}  // namespace

struct TextTemplate::Compiled {
  std::map<std::string, bool> variables;
  std::vector<icu::UnicodeString> names;
  std::unique_ptr<icu::MessageFormat> format;
};

TextTemplate::TextTemplate(std::string_view pattern, std::string_view locale,
                           const std::string& what)
    : compiled_(std::make_unique<Compiled>()) {
  if (pattern.size() > kPatternBytes) {
    throw UsageError(what + " is longer than 8192 bytes", "A push holds 4 kB.");
  }
  const auto text = icu::UnicodeString::fromUTF8(pattern);
  UErrorCode status = U_ZERO_ERROR;
  UParseError place{};
  const icu::MessagePattern parsed{text, &place, status};
  if (U_SUCCESS(status)) {
    refuse_quoted_variable(parsed, what);
    compiled_->variables = variables_of(parsed, what);
    const auto language =
        icu::Locale::forLanguageTag(locale == kDefaultLocale ? "en" : locale, status);
    compiled_->format = std::make_unique<icu::MessageFormat>(text, language, place, status);
  }
  if (U_FAILURE(status)) {
    throw UsageError(what + " is not valid ICU MessageFormat (" + u_errorName(status) +
                         " near character " + std::to_string(std::max(place.offset, 0) + 1) + ")",
                     "Write {name}, or {n, plural, one {# like} other {# likes}}. Braces must "
                     "match, and plural and select need an \"other\" branch.");
  }
  for (const auto& [name, numeric] : compiled_->variables) {
    compiled_->names.push_back(icu::UnicodeString::fromUTF8(name));
  }
}

TextTemplate::TextTemplate(TextTemplate&&) noexcept = default;
TextTemplate::~TextTemplate() = default;

std::string TextTemplate::render(const Variables& variables) const {
  std::vector<icu::Formattable> values;
  values.reserve(compiled_->names.size());
  for (const auto& [name, numeric] : compiled_->variables) {
    const auto given = variables.find(name);
    if (given == variables.end()) throw RenderError("variable \"" + name + "\" is missing");
    values.push_back(
        numeric ? as_number(name, given->second)
                : icu::Formattable{icu::UnicodeString::fromUTF8(shown_part(given->second))});
  }
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString text;
  compiled_->format->format(compiled_->names.data(), values.data(),
                            static_cast<std::int32_t>(values.size()), text, status);
  if (U_FAILURE(status)) {
    throw RenderError("a variable is used both as a number and in a select");
  }
  return to_utf8(text);
}

std::string with_count(std::string text, std::int32_t count) {
  const std::string placeholder = "{" + std::string{kCountVariable} + "}";
  const std::string number = std::to_string(count);
  for (auto at = text.find(placeholder); at != std::string::npos; at = text.find(placeholder, at)) {
    text.replace(at, placeholder.size(), number);
  }
  return text;
}

}  // namespace notify::core
