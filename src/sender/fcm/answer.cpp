#include "sender/fcm/answer.h"

#include <algorithm>

#include "sender/fcm/json_fields.h"

namespace notify::sender::fcm {
namespace {

using nlohmann::json;

constexpr std::int64_t kQuotaWaitSeconds = 60;
constexpr std::int64_t kLongestWaitSeconds = 86'400;
constexpr std::size_t kMaxCodeBytes = 80;

struct Error {
  std::string status;
  std::string message;  // may quote the user's text, so it is only matched
  std::string code;
  std::string apns_reason;
  std::string reason;
  std::string field;
  bool blames_token = false;

  bool says(std::string_view words) const { return message.find(words) != std::string::npos; }
};

Error parse_error(const std::string& body) {
  const json reply = json::parse(body, nullptr, false);
  const json& envelope = child(reply, "error");
  Error error;
  error.status = text_at(envelope, "status");
  error.message = text_at(envelope, "message");
  for (const json& detail : child(envelope, "details")) {
    const std::string type = text_at(detail, "@type");
    if (type.ends_with(".FcmError")) error.code = text_at(detail, "errorCode");
    if (type.ends_with(".ApnsError")) error.apns_reason = text_at(detail, "reason");
    if (type.ends_with(".ErrorInfo")) error.reason = text_at(detail, "reason");
    for (const json& violation : child(detail, "fieldViolations")) {
      error.field = text_at(violation, "field");
      error.blames_token |= error.field == "message.token";
    }
  }
  return error;
}

std::string summarize(long status, const Error& error) {
  std::string summary = std::to_string(status);
  for (const std::string* code : {error.code.empty() ? &error.status : &error.code, &error.reason,
                                  &error.apns_reason, &error.field}) {
    const bool is_code = std::ranges::all_of(*code, [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
             std::string_view{"_.-[]"}.find(c) != std::string_view::npos;
    });
    if (is_code && !code->empty() && code->size() <= kMaxCodeBytes) summary += " " + *code;
  }
  if (error.says("is too large") || error.says("is too big")) summary += " (message too large)";
  return summary;
}

// The same status and code condemn a token or a message, so only a clear sign removes a device.
Meaning meaning_of_400(const Error& error) {
  if (error.apns_reason == "DeviceTokenNotForTopic" || error.apns_reason == "TopicDisallowed") {
    return Meaning::kWrongApp;
  }
  if (error.apns_reason == "Unregistered") return Meaning::kDeadTarget;
  if (error.apns_reason == "BadDeviceToken" ||
      error.message.starts_with("APNs device token is disabled")) {
    return Meaning::kSuspectTarget;
  }
  if (error.blames_token ||
      error.message.starts_with("The registration token is not a valid FCM registration token")) {
    return Meaning::kDeadTarget;
  }
  return error.status == "INVALID_ARGUMENT" ? Meaning::kBadMessage : Meaning::kMisconfigured;
}

Meaning meaning_of(long status, const Error& error) {
  if (status >= 500 || status == 408) return Meaning::kUnknown;
  if (status == 429) return Meaning::kOverQuota;
  if (error.code == "THIRD_PARTY_AUTH_ERROR" || error.code == "APNS_AUTH_ERROR") {
    return Meaning::kPlatformKey;
  }
  if (error.code == "SENDER_ID_MISMATCH") return Meaning::kWrongSender;
  if (status == 404 && error.code == "UNREGISTERED") return Meaning::kDeadTarget;
  if (status == 400) return meaning_of_400(error);
  if (status == 401) return Meaning::kBadAccessToken;
  return status == 413 ? Meaning::kBadMessage : Meaning::kMisconfigured;
}

const char* advice_for(Meaning meaning, const Error& error) {
  switch (meaning) {
    case Meaning::kSuspectTarget:
      return "check that the app's builds and the APNs key are for the same environment";
    case Meaning::kWrongApp:
      return "check the iOS app's bundle id in the Firebase console";
    case Meaning::kWrongSender:
      return "the devices belong to another Firebase project; pass that project's key";
    case Meaning::kPlatformKey:
      return "upload a valid APNs or Web Push key in the Firebase console";
    case Meaning::kBadAccessToken:
      return "even a new access token is refused; check the service account";
    case Meaning::kOverQuota:
      return "the quota is used up; lower --max-rate, or ask Google for more";
    case Meaning::kUnknown:
      return "see status.firebase.google.com";
    case Meaning::kMisconfigured:
      break;
    default:
      return "";
  }
  if (error.reason == "SERVICE_DISABLED") return "enable the Firebase Cloud Messaging API";
  if (error.reason == "IAM_PERMISSION_DENIED") {
    return "grant the service account cloudmessaging.messages.create";
  }
  return "check the key file's project_id, and --fcm-url";
}

}  // namespace

Answer interpret(const http::Response& response) {
  if (response.status >= 200 && response.status < 300) return {};
  if (response.status < 200) {
    return {response.left ? Meaning::kUnknown : Meaning::kUnreachable,
            std::string{response.left ? "no answer: " : "not sent: "} +
                curl_easy_strerror(response.error),
            http::advice_for(response.error), 0};
  }
  const Error error = parse_error(response.body);
  const Meaning meaning = meaning_of(response.status, error);
  const std::int64_t wait = meaning == Meaning::kOverQuota && response.retry_after_s == 0
                                ? kQuotaWaitSeconds
                                : response.retry_after_s;
  return {meaning, summarize(response.status, error), advice_for(meaning, error),
          std::clamp<std::int64_t>(wait, 0, kLongestWaitSeconds) * 1000};
}

}  // namespace notify::sender::fcm
