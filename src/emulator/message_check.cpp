#include "emulator/message_check.h"

#include <simdjson.h>

#include <charconv>
#include <vector>

#include "emulator/schema.h"
#include "emulator/text.h"

namespace notify::emulator {
namespace {

using simdjson::dom::element;
using simdjson::dom::object;
using Found = simdjson::simdjson_result<element>;

constexpr size_t kMaxMessageBytes = 4096;
constexpr size_t kMaxDepth = 100;
constexpr double kMaxTtlSeconds = 28 * 24 * 3600;
constexpr size_t kMaxCollapseIdBytes = 64;
constexpr size_t kMaxWebTopicBytes = 32;
constexpr size_t kMaxLabelBytes = 50;
constexpr std::string_view kTargets[] = {"token", "fid", "topic", "condition"};

std::string_view text_of(const Found& found) {
  std::string_view text;
  return found.get(text) ? std::string_view() : text;
}

std::string json_of(const Found& found) {
  return found.error() ? "null" : simdjson::minify(found.value_unsafe());
}

std::optional<double> to_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// A protobuf Duration, such as "3.5s".
std::optional<double> to_seconds(std::string_view text) {
  if (!text.ends_with('s')) return std::nullopt;
  text.remove_suffix(1);
  if (text.find_first_not_of("-.0123456789") != std::string_view::npos) return std::nullopt;
  return to_number(text);
}

bool is_reserved(std::string_view key) {
  return key == "from" || key == "message_type" || key.starts_with("google.") ||
         key.starts_with("gcm.notification.");
}

// Walks a request beside the schema, and keeps the first fault.
class Walker {
 public:
  std::optional<Answer> walk(element request) {
    path_.clear();
    refusal_.reset();
    targets_ = 0;
    check_object(request, request_fields());
    return std::move(refusal_);
  }

 private:
  void check_object(element value, std::span<const Field> fields) {
    object members;
    if (value.get(members)) return wrong_type("TYPE_MESSAGE", value);
    for (const auto [name, member] : members) {
      const Field* field = find_field(fields, name);
      if (!field) {
        return refuse("unknown-field", Stage::kParsing, path(),
                      "Invalid JSON payload received. Unknown name \"" + std::string(name) + "\"" +
                          (path_.empty() ? "" : " at '" + path() + "'") + ": Cannot find field.");
      }
      if (member.is_null()) continue;
      path_.push_back(field->name);
      check_field(*field, member);
      path_.pop_back();
      if (refusal_) return;
    }
  }

  void check_field(const Field& field, element value) {
    std::string_view text;
    const bool is_text = !value.get(text);
    switch (field.kind) {
      case Kind::kObject:
        return check_object(value, field.members);
      case Kind::kFreeObject:
        if (!value.is_object()) wrong_type("TYPE_MESSAGE", value);
        return;
      case Kind::kBool:
        if (!value.is_bool()) wrong_type("TYPE_BOOL", value);
        return;
      case Kind::kNumber:
        if (!value.is_number() && !to_number(text)) wrong_type("TYPE_FLOAT", value);
        return;
      case Kind::kStringList:
        return check_list(value);
      case Kind::kData:
      case Kind::kApnsHeaders:
      case Kind::kWebpushHeaders:
        return check_map(field.kind, value);
      default:
        return is_text ? check_text(field, text, value) : wrong_type("TYPE_STRING", value);
    }
  }

  void check_text(const Field& field, std::string_view text, element value) {
    switch (field.kind) {
      case Kind::kTarget:
        if (++targets_ > 1) refusal_ = send_answer("two-targets");
        if (field.name == "topic" && !is_word(text, "-_.~%")) bad_value("Invalid topic name.");
        return;
      case Kind::kEnum:
        if (std::ranges::none_of(field.members, [text](const Field& known) {
              return equal_ignoring_case(known.name, text);
            })) {
          wrong_type("TYPE_ENUM", value);
        }
        return;
      case Kind::kDuration:
      case Kind::kAndroidTtl:
        if (const auto seconds = to_seconds(text); !seconds) {
          wrong_type("type.googleapis.com/google.protobuf.Duration", value);
        } else if (field.kind == Kind::kAndroidTtl && (*seconds < 0 || *seconds > kMaxTtlSeconds)) {
          refuse("invalid-ttl", Stage::kChecking, path(), "ttl must be from 0s to 2419200s.");
        }
        return;
      case Kind::kColor:
        if (text.size() != 7 || text[0] != '#' ||
            text.find_first_not_of("0123456789abcdefABCDEF", 1) != std::string_view::npos) {
          bad_value("The color must be in #rrggbb format.");
        }
        return;
      case Kind::kAnalyticsLabel:
        if (text.size() > kMaxLabelBytes || !is_word(text, "-_.~%")) {
          bad_value("The analytics label must be 1 to 50 characters of A-Za-z0-9-_.~%.");
        }
        return;
      case Kind::kLink:
        if (!equal_ignoring_case(text.substr(0, 8), "https://")) {
          bad_value("The link must be an HTTPS URL.");
        }
        return;
      default:
        return;
    }
  }

  void check_list(element value) {
    simdjson::dom::array items;
    if (value.get(items)) return wrong_type("TYPE_STRING", value);
    for (const element item : items) {
      if (!item.is_string()) return wrong_type("TYPE_STRING", item);
    }
  }

  void check_map(Kind kind, element value) {
    object entries;
    if (value.get(entries)) return wrong_type("Map", value);
    int index = 0;
    for (const auto [key, entry] : entries) {
      std::string_view text;
      if (entry.get(text)) {
        return wrong_type("TYPE_STRING", entry, "[" + std::to_string(index) + "].value");
      }
      path_.push_back(key);
      if (kind == Kind::kApnsHeaders) check_apns_header(key, text);
      if (kind == Kind::kWebpushHeaders) check_webpush_header(key, text);
      path_.pop_back();
      if (kind == Kind::kData && is_reserved(key)) {
        refuse("reserved-data-key", Stage::kChecking, path(),
               "Invalid data payload key: " + std::string(key));
      }
      if (refusal_) return;
      ++index;
    }
  }

  void check_apns_header(std::string_view name, std::string_view text) {
    if (equal_ignoring_case(name, "apns-collapse-id")) {
      if (text.size() > kMaxCollapseIdBytes) bad_value("apns-collapse-id is over 64 bytes.");
    } else if (equal_ignoring_case(name, "apns-expiration")) {
      if (!is_digits(text)) bad_value("apns-expiration must be a time in epoch seconds.");
    } else if (equal_ignoring_case(name, "apns-priority")) {
      if (text != "10" && text != "5" && text != "1")
        bad_value("apns-priority must be 10, 5 or 1.");
    }
  }

  void check_webpush_header(std::string_view name, std::string_view text) {
    if (equal_ignoring_case(name, "TTL")) {
      if (!is_digits(text)) {
        refusal_ = send_answer("invalid-ttl");
      } else if (to_number(text).value_or(kMaxTtlSeconds + 1) > kMaxTtlSeconds) {
        refuse("invalid-ttl", Stage::kChecking, path(), "TTL must be at most 2419200.");
      }
    } else if (equal_ignoring_case(name, "Topic")) {
      if (text.size() > kMaxWebTopicBytes || !is_word(text, "-_")) {
        bad_value("Topic must be 1 to 32 characters of A-Za-z0-9-_.");
      }
    } else if (equal_ignoring_case(name, "Urgency")) {
      if (text != "very-low" && text != "low" && text != "normal" && text != "high") {
        bad_value("Urgency must be very-low, low, normal or high.");
      }
    }
  }

  void wrong_type(const std::string& type, element value, const std::string& suffix = "") {
    const std::string field = path() + suffix;
    refuse("invalid-value", Stage::kParsing, field,
           "Invalid value at '" + field + "' (" + type + "), " + simdjson::minify(value));
  }

  void bad_value(std::string_view message) {
    refuse("invalid-argument", Stage::kChecking, path(), message);
  }

  void refuse(std::string_view name, Stage stage, std::string_view field,
              std::string_view message) {
    refusal_ = invalid_argument(name, stage, field, message);
  }

  std::string path() const {
    std::string joined;
    for (const std::string_view name : path_) joined.append(joined.empty() ? "" : ".").append(name);
    return joined;
  }

  std::vector<std::string_view> path_;
  std::optional<Answer> refusal_;
  int targets_ = 0;
};

size_t size_without_target(const Found& message) {
  size_t size = json_of(message).size();
  for (const std::string_view name : kTargets) {
    if (const Found target = message[name]; !target.error()) {
      size -= name.size() + std::string_view(R"("":,)").size() + json_of(target).size();
    }
  }
  return size;
}

}  // namespace

struct MessageChecker::Parsed {
  simdjson::dom::parser parser;
  Found message{simdjson::NO_SUCH_FIELD};
  Walker walker;
};

MessageChecker::MessageChecker() : parsed_(std::make_unique<Parsed>()) {
  if (parsed_->parser.allocate(kMaxBodyBytes, kMaxDepth)) throw std::bad_alloc();
}

MessageChecker::~MessageChecker() = default;

CheckedMessage MessageChecker::check(const Request& request) {
  CheckedMessage checked;
  parsed_->message = Found(simdjson::NO_SUCH_FIELD);
  if (request.body_too_long) {
    checked.refusal = send_answer("too-large");
    return checked;
  }
  element root;
  if (const auto error = parsed_->parser.parse(request.body).get(root)) {
    checked.refusal = invalid_argument(
        "invalid-argument", Stage::kParsing, "",
        std::string("Invalid JSON payload received. ") + simdjson::error_message(error));
    return checked;
  }

  const Found& message = parsed_->message = root["message"];
  for (const std::string_view name : kTargets) {
    checked.target = text_of(message[name]);
    if (!checked.target.empty()) break;
  }
  checked.notify_id = text_of(message["data"]["notify_id"]);
  checked.title = text_of(message["notification"]["title"]);
  checked.body = text_of(message["notification"]["body"]);
  for (const std::string_view name : {"validate_only", "validateOnly"}) {
    if (bool value = false; !root[name].get(value)) checked.validate_only = value;
  }

  checked.refusal = parsed_->walker.walk(root);
  if (checked.refusal) return checked;
  if (checked.target.empty()) {
    checked.refusal = send_answer("no-target");
  } else if (request.body.size() > kMaxMessageBytes &&
             size_without_target(message) > kMaxMessageBytes) {
    checked.refusal = send_answer("too-large");
  }
  return checked;
}

std::string MessageChecker::message_json() const {
  return parsed_->message.is_object() ? json_of(parsed_->message) : "null";
}

std::string MessageChecker::data_json() const {
  return json_of(parsed_->message["data"]);
}

}  // namespace notify::emulator
