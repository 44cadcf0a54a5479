// A stored message as the content of a push.
#pragma once

#include "extension/queue/rows.h"

namespace notify::queue {

// `data` as compact JSON with only strings for values; empty for none. It is cut short, and is
// then no JSON, once it is too long for any push. Throws UsageError for a reserved key.
std::string data_for_push(const optional<pg::Json>& data);

inline optional<std::string> unless_empty(std::string text) {
  if (text.empty()) return std::nullopt;
  return text;
}

struct Content {
  std::string title, body, data, options;
  std::string error;  // why it can never be sent; empty if it can
};

// Cuts the title and body to the room that the rest leaves.
Content fit_content(const Message& message, std::string_view title, std::string_view body);

// Likewise, but a message with a template needs no text yet.
Content fit_to_record(const Message& message, std::string_view title, std::string_view body);

// Why a stored message can never be sent; empty if it can.
std::string defect_of(const Message& message);

// For text that was cut when it was recorded.
Content stored_content(const Message& message);

}  // namespace notify::queue
