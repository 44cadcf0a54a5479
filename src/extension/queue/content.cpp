#include "extension/queue/content.h"

#include "core/content.h"
#include "core/json_text.h"
#include "extension/pg/json.h"

namespace notify::queue {

std::string data_for_push(const optional<pg::Json>& data) {
  std::string json;
  if (!data) return json;
  pg::each_member(*data, [&](const pg::Member& member) {
    core::check_data_key(member.key);
    json += json.empty() ? '{' : ',';
    core::append_json_string(json, member.key);
    json += ':';
    core::append_json_string(json, member.text);
    return json.size() <= core::kPayloadBytes;
  });
  if (!json.empty()) json += '}';
  return json;
}

namespace {

// A whole audience mostly has the same options, and parsing them costs half as much as recording.
const core::Part& prepared(const std::string& options) {
  static std::string last;
  static core::Part part;
  if (options != last) {
    part = core::prepare_options(options);
    last = options;
  }
  return part;
}

Content fit(const Message& message, std::string_view title, std::string_view body,
            bool text_comes_later) {
  Content content;
  content.data = data_for_push(message.data);
  core::Part options;
  if (message.options) options = prepared(*message.options);
  content.options = std::move(options.json);

  const auto room = core::text_room(content.data.size(), options.bytes);
  core::Text text = core::fit_text(title, body, room.value_or(0));
  const bool needs_text = !message.silent && !text_comes_later;
  if (needs_text && title.empty() && body.empty()) {
    content.error = "it has no title or body, and is not silent";
  } else if (!room || (needs_text && text.title.empty() && text.body.empty())) {
    content.error = "its data and options do not fit in FCM's limit of 4096 bytes";
    text = core::fit_text(title, body, core::kPayloadBytes);  // for whoever looks into it
  }
  content.title = std::move(text.title);
  content.body = std::move(text.body);
  return content;
}

}  // namespace

Content fit_content(const Message& message, std::string_view title, std::string_view body) {
  return fit(message, title, body, false);
}

Content fit_to_record(const Message& message, std::string_view title, std::string_view body) {
  return fit(message, title, body, message.template_name.has_value());
}

std::string defect_of(const Message& message) {
  return fit_to_record(message, message.title.value_or(""), message.body.value_or("")).error;
}

Content stored_content(const Message& message) {
  return {message.title.value_or(""),
          message.body.value_or(""),
          data_for_push(message.data),
          message.options.value_or(""),
          {}};
}

}  // namespace notify::queue
