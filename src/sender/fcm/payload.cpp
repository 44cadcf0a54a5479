#include "sender/fcm/payload.h"

#include <strings.h>

#include <algorithm>

#include "core/json_text.h"
#include "core/keys.h"
#include "sender/fcm/json_fields.h"

namespace notify::sender::fcm {
namespace {

using core::Platform;
using nlohmann::json;

constexpr std::int64_t kLongestTtlSeconds = 2'419'200;

const char* block_name(Platform platform) {
  return platform == Platform::kIos ? "apns" : platform == Platform::kWeb ? "webpush" : "android";
}

struct PushOptions {
  std::string text;
  json parsed = json::object();
  std::string image;
  std::string link;
  std::string collapse_key;
};

// A campaign repeats the same options, so each thread keeps the last that it parsed.
const PushOptions& options_of(const protocol::Push& push) {
  static const PushOptions none;
  thread_local PushOptions last;
  if (push.options.empty()) return none;
  if (push.options != last.text) {
    last.text = push.options;
    last.parsed = json::parse(push.options, nullptr, false);
    last.image = text_at(last.parsed, "image");
    last.link = text_at(last.parsed, "link");
    last.collapse_key = text_at(last.parsed, "collapse_key");
  }
  return last;
}

// Writes the message straight as text: building it as a JSON value costs ten times as much.
class Writer {
 public:
  Writer(const protocol::Push& push, const PushOptions& options, std::string& out)
      : push_(push),
        options_(options),
        out_(out),
        id_(std::to_string(push.id)),
        ttl_(std::clamp<std::int64_t>(push.ttl_seconds, 0, kLongestTtlSeconds)) {}

  void write(const protocol::Target& target, std::int64_t now) {
    out_.assign(1, '{');
    open("message");
    field(target.kind == core::TargetKind::kFid ? "fid" : "token", target.token);
    if (!push_.silent) write_notification();
    write_data();
    open(block_name(target.platform));
    if (target.platform == Platform::kAndroid) write_android();
    if (target.platform == Platform::kIos) write_apns(now);
    if (target.platform == Platform::kWeb) write_webpush();
    out_ += "}}}";
  }

 private:
  void name(std::string_view text) {
    if (out_.back() != '{') out_ += ',';
    out_.append(1, '"').append(text).append("\":");
  }

  void open(std::string_view text) {
    name(text);
    out_ += '{';
  }

  void close() { out_ += '}'; }

  // Leaves out an empty value.
  void field(std::string_view text, std::string_view value) {
    if (value.empty()) return;
    name(text);
    core::append_json_string(out_, value);
  }

  std::string collapse_key(Platform platform) const {
    if (options_.collapse_key.empty()) return {};
    return core::collapse_key_for(platform, options_.collapse_key);
  }

  void write_notification() {
    open("notification");
    field("title", push_.title);
    field("body", push_.body);
    field("image", options_.image);
    close();
  }

  void write_data() {
    open("data");
    if (push_.data.size() > 2) out_.append(push_.data, 1, push_.data.size() - 2);
    field("link", options_.link);
    field("notify_id", id_);
    close();
  }

  // A repeat, or a later push with the same collapse key, takes this one's place on the screen.
  void write_tag() {
    if (push_.silent) return;
    open("notification");
    field("tag", options_.collapse_key.empty() ? id_ : options_.collapse_key);
    close();
  }

  void write_android() {
    field("ttl", std::to_string(ttl_) + "s");
    field("collapse_key", collapse_key(Platform::kAndroid));
    write_tag();
  }

  void write_apns(std::int64_t now) {
    open("headers");
    field("apns-expiration", std::to_string(ttl_ == 0 ? 0 : now + ttl_));
    field("apns-collapse-id", options_.collapse_key.empty() ? id_ : collapse_key(Platform::kIos));
    field("apns-push-type", push_.silent ? "background" : "alert");
    if (push_.silent) field("apns-priority", "5");
    close();
    if (push_.silent) {
      out_ += R"(,"payload":{"aps":{"content-available":1}})";
    } else if (!options_.image.empty()) {  // lets the app's extension fetch the image
      out_ += R"(,"payload":{"aps":{"mutable-content":1}})";
    }
  }

  void write_webpush() {
    open("headers");
    field("TTL", std::to_string(ttl_));
    field("Topic", collapse_key(Platform::kWeb));
    close();
    write_tag();
    if (options_.link.starts_with("https://")) {
      open("fcm_options");
      field("link", options_.link);
      close();
    }
  }

  const protocol::Push& push_;
  const PushOptions& options_;
  std::string& out_;
  const std::string id_;
  const std::int64_t ttl_;
};

// FCM takes collapseKey for collapse_key, and header names in any letter case.
bool is_same_name(std::string a, std::string b) {
  std::erase(a, '_');
  std::erase(b, '_');
  return strcasecmp(a.c_str(), b.c_str()) == 0;
}

// As a JSON merge patch: objects merge, null removes, and anything else replaces.
void merge(json& ours, const json& theirs) {
  std::vector<std::string> our_names;
  for (const auto& item : ours.items()) our_names.push_back(item.key());
  for (const auto& item : theirs.items()) {
    const auto same = std::ranges::find_if(
        our_names, [&](const std::string& known) { return is_same_name(known, item.key()); });
    const std::string& name = same != our_names.end() ? *same : item.key();
    if (item.value().is_null()) {
      ours.erase(name);
    } else if (item.value().is_object() && ours[name].is_object()) {
      merge(ours[name], item.value());
    } else {
      ours[name] = item.value();
    }
  }
}

void apply_block(json& message, const char* name, const json& theirs) {
  const json id = message["data"]["notify_id"];
  json& block = message[name];
  merge(block, theirs);
  // A block's own data would replace the message's, and notify_id with it.
  if (child(block, "data").is_object()) {
    message["data"].merge_patch(block["data"]);
    message["data"]["notify_id"] = id;
    block.erase("data");
  }
  if (child(block, "payload").is_object()) block["payload"].erase("notify_id");
}

}  // namespace

void write_payload(const protocol::Push& push, const protocol::Target& target, std::int64_t now,
                   std::string& body) {
  const PushOptions& options = options_of(push);
  Writer{push, options, body}.write(target, now);
  if (push.options.empty()) return;

  const json& block = child(options.parsed, block_name(target.platform));
  const bool has_two_links =
      !options.link.empty() && push.data.find(R"("link":)") != std::string::npos;
  if (!block.is_object() && !has_two_links) return;
  json request = json::parse(body, nullptr, false);  // keeps the later of two equal names
  if (request.is_discarded()) return;
  if (block.is_object()) apply_block(request["message"], block_name(target.platform), block);
  body = request.dump();
}

}  // namespace notify::sender::fcm
