#include "core/content.h"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "core/icu_status.h"
#include "core/json_text.h"
#include "core/keys.h"

namespace notify::core {
namespace {

using nlohmann::json;

constexpr std::string_view kEllipsis = "…";
constexpr int kMaxDepth = 32;  // copying and printing JSON recurse
// The field names that each option brings with it, on the platform where they are longest.
constexpr std::size_t kImageFields = 40;
constexpr std::size_t kLinkFields = 40;
constexpr std::size_t kCollapseFields = 48;

std::size_t grapheme_start(std::string_view text, std::size_t offset) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUTextPointer utext{
      utext_openUTF8(nullptr, text.data(), static_cast<std::int64_t>(text.size()), &status)};
  const std::unique_ptr<icu::BreakIterator> breaks{
      icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status)};
  if (U_SUCCESS(status)) breaks->setText(utext.getAlias(), status);
  check(status);
  while ((static_cast<unsigned char>(text[offset]) & 0xC0) == 0x80) --offset;
  const auto at = static_cast<std::int32_t>(offset);
  return breaks->isBoundary(at) ? offset : static_cast<std::size_t>(breaks->preceding(at));
}

std::string cut(std::string_view text, std::size_t room) {
  if (escaped_size(text) <= room) return std::string{text};
  if (room < kEllipsis.size()) return {};
  std::size_t end = 0;
  for (std::size_t used = kEllipsis.size(); (used += escaped_size(text.substr(end, 1))) <= room;)
    ++end;
  return std::string{text.substr(0, grapheme_start(text, end))}.append(kEllipsis);
}

json parse_options(std::string_view text) {
  json options = json::parse(
      text,
      [](int depth, json::parse_event_t, json&) {
        if (depth > kMaxDepth) {
          throw UsageError("options are nested more than 32 levels deep", "Flatten them.");
        }
        return true;
      },
      false);
  if (!options.is_object()) {
    throw UsageError("options must be a JSON object",
                     R"(For example: {"link": "https://example.com/orders/7"}.)");
  }
  return options;
}

void require_type(bool ok, const std::string& option, const std::string& type) {
  if (!ok) {
    throw UsageError("option \"" + option + "\" must be a JSON " + type,
                     "Pass a JSON " + type + ", or leave the option out.");
  }
}

}  // namespace

void check_data_key(std::string_view key) {
  if (key == "from" || key == "message_type" || key == "notification" || key == "collapse_key" ||
      key == "notify_id" || key.starts_with("google") || key.starts_with("gcm")) {
    throw UsageError("data key \"" + excerpt(key) + "\" is reserved",
                     "Rename it. Reserved are from, message_type, notification, collapse_key, "
                     "notify_id, and keys that start with google or gcm.");
  }
}

Part prepare_options(std::string_view text) {
  json given = parse_options(text);
  json kept = json::object();
  std::size_t bytes = 0;
  std::size_t largest_block = 0;
  for (const auto& [name, value] : given.items()) {
    if (name == "android" || name == "apns" || name == "webpush") {
      if (value.is_null()) continue;
      require_type(value.is_object(), name, "object");
      largest_block = std::max(largest_block, value.dump().size());
    } else if (name == "image" || name == "link" || name == "collapse_key") {
      if (name == "collapse_key" && value.is_number()) value = value.dump();
      if (value.is_null()) continue;
      require_type(value.is_string(), name, "string");
      auto& string = value.get_ref<std::string&>();
      if (string.empty()) continue;
      if (name == "collapse_key") string = collapse_key_for(Platform::kAndroid, string);
      const std::size_t size = escaped_size(string);
      bytes += name == "image"  ? size + kImageFields
               : name == "link" ? 2 * size + kLinkFields
                                : 2 * size + kCollapseFields;
    } else {
      throw UsageError("unknown option \"" + excerpt(name) + "\"",
                       "The options are image, link, collapse_key, android, apns and webpush.");
    }
    kept[name] = std::move(value);
  }
  if (kept.empty()) return {};
  return {kept.dump(), bytes + largest_block};
}

std::optional<std::size_t> text_room(std::size_t data_bytes, std::size_t options_bytes) {
  const std::size_t used = kEnvelopeBytes + data_bytes + options_bytes;
  if (used > kPayloadBytes) return std::nullopt;
  return kPayloadBytes - used;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kExcerptBytes = 80;
  return cut(text, kExcerptBytes);
}

Text fit_text(std::string_view title, std::string_view body, std::size_t room) {
  // A long title may take half of the room, and whatever the body does not need.
  const std::size_t for_body = std::min(escaped_size(body), room / 2);
  Text text{cut(title, room - for_body), {}};
  text.body = cut(body, room - escaped_size(text.title));
  return text;
}

}  // namespace notify::core
