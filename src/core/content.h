// What a notification may hold, and how it is made to fit one push.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace notify::core {

// FCM's limit, applied to the serialised message without its target.
inline constexpr std::size_t kPayloadBytes = 4096;
// Kept for what a channel adds: field names, notify_id, display tag, lifetime and priority.
inline constexpr std::size_t kEnvelopeBytes = 320;

// A mistake in the calling code, as opposed to awkward data.
class UsageError : public std::runtime_error {
 public:
  UsageError(const std::string& message, std::string advice)
      : std::runtime_error(message), hint(std::move(advice)) {}
  std::string hint;
};

// Compact JSON, empty for none, and the payload bytes that it will take.
struct Part {
  std::string json;
  std::size_t bytes = 0;
};

// Throws UsageError if FCM, or the push's own id, claims this key of `data`.
void check_data_key(std::string_view key);

// Checks a JSON object of options. In the result `image`, `link` and `collapse_key` are non-empty
// strings, and `android`, `apns` and `webpush` objects; any may be absent. Throws UsageError.
// Room is kept for the image once, the link twice, the collapse key twice and the largest block.
Part prepare_options(std::string_view json);

// The bytes left for title and body as JSON strings; nothing if the rest alone is too large.
std::optional<std::size_t> text_room(std::size_t data_bytes, std::size_t options_bytes);

// The start of a value, for an error message.
std::string excerpt(std::string_view text);

struct Text {
  std::string title;
  std::string body;
};

// Cuts between grapheme clusters, the body before the title, and marks a cut with an ellipsis.
Text fit_text(std::string_view title, std::string_view body, std::size_t room);

}  // namespace notify::core
