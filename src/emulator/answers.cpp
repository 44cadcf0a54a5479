#include "emulator/answers.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <vector>

namespace notify::emulator {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kProjectMark = "{project}";
constexpr auto kInvalid = "INVALID_ARGUMENT";
constexpr auto kGenericText = "Request contains an invalid argument.";
constexpr auto kBadTokenText = "The registration token is not a valid FCM registration token";
constexpr auto kNotFoundText = "Requested entity was not found.";
constexpr auto kApnsDisabledText = "APNs device token is disabled.";
constexpr auto kThirdPartyText = "Auth error from APNS or Web Push Service";
constexpr auto kNoCredentialsText =
    "Request is missing required authentication credential. Expected OAuth 2 access token, login "
    "cookie or other valid authentication credential.";
constexpr auto kBadCredentialsText =
    "Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie "
    "or other valid authentication credential.";

Json detail(const std::string& type, const Json& fields = Json::object()) {
  Json result{{"@type", "type.googleapis.com/google." + type}};
  result.update(fields);
  return result;
}

Json fcm_error(std::string_view code) {
  return detail("firebase.fcm.v1.FcmError", {{"errorCode", code}});
}

Json apns_error(int status, std::string_view reason) {
  return detail("firebase.fcm.v1.ApnsError", {{"statusCode", status}, {"reason", reason}});
}

Json bad_field(std::string_view field, std::string_view description) {
  Json violation = Json::object();
  if (!field.empty()) violation["field"] = field;
  violation["description"] = description;
  return detail("rpc.BadRequest", {{"fieldViolations", Json::array({violation})}});
}

Json error_info(std::string_view reason) {
  return detail("rpc.ErrorInfo", {{"reason", reason},
                                  {"domain", "googleapis.com"},
                                  {"metadata", {{"service", "fcm.googleapis.com"}}}});
}

Json quota_failure() {
  const Json violation{{"subject", "project:{project}"}, {"description", "Too many messages."}};
  return detail("rpc.QuotaFailure", {{"violations", Json::array({violation})}});
}

Answer error(std::string_view name, int code, std::string_view status, std::string_view message,
             const std::vector<Json>& details = {}) {
  Json fields{{"code", code}, {"message", message}, {"status", status}};
  if (!details.empty()) fields["details"] = details;
  return {name, code, Json{{"error", fields}}.dump(2) + "\n", std::string(message)};
}

Answer html(std::string_view name, int code, const std::string& reason) {
  const std::string title = "Error " + std::to_string(code) + " (" + reason + ")!!1";
  return {name, code, "<!DOCTYPE html>\n<html lang=en>\n<title>" + title + "</title>\n",
          "An HTML page."};
}

Answer fault(std::string_view name, Action action, const char* summary) {
  return {.name = name, .summary = summary, .action = action};
}

Answer delivering(Answer answer) {
  answer.delivers = true;
  return answer;
}

// Stops just after `last`, so that the body misleads a client that searches it instead of parsing.
Answer cut_after(Answer answer, std::string_view last) {
  answer.body.resize(answer.body.find(last) + last.size());
  answer.summary = "The JSON body stops part way.";
  return answer;
}

std::vector<Answer> make_send_answers() {
  const Json invalid = fcm_error(kInvalid);
  const Json unregistered = fcm_error("UNREGISTERED");
  const Json third_party = fcm_error("THIRD_PARTY_AUTH_ERROR");
  const Json bad_device = apns_error(400, "BadDeviceToken");
  const Json bad_token = bad_field("message.token", kBadTokenText);
  const auto* const unavailable = "The service is currently unavailable.";
  const auto* const internal = "Internal error encountered.";
  return {
      delivering({"ok", 200, "", "Accepted."}),

      error("unregistered", 404, "NOT_FOUND", kNotFoundText, {unregistered}),
      error("not-registered", 404, "NOT_FOUND", "NotRegistered", {unregistered}),
      error("device-unregistered", 404, "NOT_FOUND", "Device unregistered.", {unregistered}),
      error("apns-unregistered", 404, "NOT_FOUND", kApnsDisabledText,
            {unregistered, apns_error(410, "Unregistered")}),
      error("invalid-token", 400, kInvalid, kBadTokenText, {invalid, bad_token}),
      error("invalid-token-no-field", 400, kInvalid, kBadTokenText, {invalid}),
      error("apns-bad-device-token", 400, kInvalid, kGenericText, {invalid, bad_device}),
      error("apns-bad-device-token-with-field", 400, kInvalid, kGenericText,
            {invalid, bad_device, bad_token}),
      error("apns-token-disabled", 400, kInvalid, kApnsDisabledText, {invalid}),

      error("apns-token-not-for-topic", 400, kInvalid, kGenericText,
            {invalid, apns_error(400, "DeviceTokenNotForTopic")}),
      error("apns-topic-disallowed", 400, kInvalid, kGenericText,
            {invalid, apns_error(400, "TopicDisallowed")}),
      error("too-large", 400, kInvalid, "Message is too large. The maximum is 4K (4096 bytes).",
            {detail("rpc.BadRequest"), invalid}),
      error("android-too-big", 400, kInvalid, "Android message is too big",
            {detail("rpc.BadRequest"), invalid}),
      invalid_argument("invalid-value", Stage::kParsing, "message.data[0].value",
                       "Invalid value at 'message.data[0].value' (TYPE_STRING), 12"),
      invalid_argument("unknown-field", Stage::kParsing, "message.notification",
                       "Invalid JSON payload received. Unknown name \"color\" at "
                       "'message.notification': Cannot find field."),
      invalid_argument("reserved-data-key", Stage::kChecking, "message.data",
                       "Invalid data payload key: from"),
      invalid_argument("invalid-ttl", Stage::kChecking, "message.webpush.headers.TTL",
                       "TTL must be a non-negative integer."),
      invalid_argument("no-target", Stage::kChecking, "message",
                       "Recipient of the message is not set."),
      invalid_argument("two-targets", Stage::kParsing, "message",
                       "Invalid value at 'message' (oneof), oneof field 'target' is already set."),
      error("invalid-argument", 400, kInvalid, kGenericText),

      error("third-party-auth", 401, "UNAUTHENTICATED", kThirdPartyText, {third_party}),
      error("third-party-auth-oauth-text", 401, "UNAUTHENTICATED", kNoCredentialsText,
            {third_party}),
      error("apns-invalid-provider-token", 401, "UNAUTHENTICATED", kThirdPartyText,
            {third_party, apns_error(403, "InvalidProviderToken")}),
      error("apns-bad-environment-key", 401, "UNAUTHENTICATED", kThirdPartyText,
            {third_party, apns_error(403, "BadEnvironmentKeyInToken")}),
      error("apns-auth-error", 401, "UNAUTHENTICATED", kThirdPartyText,
            {fcm_error("APNS_AUTH_ERROR")}),
      error("access-token-expired", 401, "UNAUTHENTICATED", kBadCredentialsText,
            {error_info("ACCESS_TOKEN_EXPIRED")}),
      error("credentials-missing", 401, "UNAUTHENTICATED", kNoCredentialsText,
            {error_info("CREDENTIALS_MISSING")}),
      error("unauthenticated", 401, "UNAUTHENTICATED", kBadCredentialsText),
      error("sender-id-mismatch", 403, "PERMISSION_DENIED", "SenderId mismatch",
            {fcm_error("SENDER_ID_MISMATCH")}),
      error("permission-denied", 403, "PERMISSION_DENIED",
            "Permission 'cloudmessaging.messages.create' denied on resource "
            "'//cloudresourcemanager.googleapis.com/projects/{project}' (or it may not exist).",
            {error_info("IAM_PERMISSION_DENIED")}),
      error("consumer-invalid", 403, "PERMISSION_DENIED",
            "Permission denied on resource project {project}.", {error_info("CONSUMER_INVALID")}),
      error("service-disabled", 403, "PERMISSION_DENIED",
            "Firebase Cloud Messaging API has not been used in project {project} before or it is "
            "disabled.",
            {error_info("SERVICE_DISABLED")}),
      html("not-found-html", 404, "Not Found"),
      {"not-found-empty", 404, "", "No body."},
      error("not-found-json", 404, "NOT_FOUND", kNotFoundText),

      error("quota-exceeded", 429, "RESOURCE_EXHAUSTED", "Quota exceeded.",
            {fcm_error("QUOTA_EXCEEDED"), quota_failure()}),
      error("quota-exceeded-retry-info", 429, "RESOURCE_EXHAUSTED", "Quota exceeded.",
            {error_info("QUOTA_EXCEEDED"), detail("rpc.RetryInfo", {{"retryDelay", "60s"}})}),
      error("internal", 500, "INTERNAL", internal, {fcm_error("INTERNAL")}),
      error("internal-no-details", 500, "INTERNAL", internal),
      error("unspecified-error", 500, "UNKNOWN", "Unknown error.",
            {fcm_error("UNSPECIFIED_ERROR")}),
      error("unavailable", 503, "UNAVAILABLE", unavailable, {fcm_error("UNAVAILABLE")}),
      error("unavailable-no-details", 503, "UNAVAILABLE", unavailable),
      delivering(error("deliver-then-unavailable", 503, "UNAVAILABLE", unavailable)),
      html("bad-gateway", 502, "Server Error"),

      fault("hang", Action::kHang, "Never answers."),
      delivering(fault("deliver-then-hang", Action::kHang, "Never answers.")),
      fault("reset", Action::kResetConnection, "Resets the connection."),
      delivering(fault("deliver-then-reset", Action::kResetConnection, "Resets the connection.")),
      fault("refused-stream", Action::kRefuseStream, "RST_STREAM with REFUSED_STREAM."),
      fault("reset-stream", Action::kResetStream, "RST_STREAM with INTERNAL_ERROR."),
      fault("enhance-your-calm", Action::kEnhanceYourCalm, "RST_STREAM with ENHANCE_YOUR_CALM."),
      delivering(
          cut_after({"truncated-body", 200, R"({"name": "projects/{project}/"})"}, kProjectMark)),
      cut_after(error("truncated-unregistered", 404, "NOT_FOUND", kNotFoundText, {unregistered}),
                "UNREGISTERED"),
  };
}

std::vector<Answer> make_token_answers() {
  return {
      oauth_error("invalid-grant", 400, "invalid_grant", "Invalid JWT Signature."),
      oauth_error("wrong-clock", 400, "invalid_grant",
                  "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable "
                  "timeframe. Check your iat and exp values in the JWT claim."),
      oauth_error("wrong-audience", 400, "invalid_grant", "Invalid JWT: Failed audience check."),
      oauth_error("account-not-found", 400, "invalid_grant", "Invalid grant: account not found"),
      oauth_error("invalid-scope", 400, "invalid_scope",
                  "Invalid OAuth scope or ID token audience provided."),
      oauth_error("disabled-client", 400, "disabled_client", "The OAuth client was disabled."),
      oauth_error("invalid-request", 400, "invalid_request", "Bad Request"),
      oauth_error("unsupported-grant-type", 400, "unsupported_grant_type", "Invalid grant_type."),
      {"id-token-only", 200, R"({"id_token":"e30.e30.e30"})", "No access_token in the reply."},
      oauth_error("rate-limited", 429, "rate_limit_exceeded", "Too many requests."),
      oauth_error("internal", 500, "internal_failure", "Internal error."),
      oauth_error("unavailable", 503, "temporarily_unavailable", "Try again later."),
      html("bad-gateway", 502, "Server Error"),
      cut_after({"truncated-body", 200, R"({"access_token":"ya29."})"}, "ya29."),
      fault("hang", Action::kHang, "Never answers."),
      fault("reset", Action::kResetConnection, "Resets the connection."),
  };
}

const Answer& find(std::span<const Answer> answers, std::string_view name) {
  // UNREGISTERED and QUOTA_EXCEEDED, as Google's pages spell them, work too.
  const auto same = [](char given, char known) {
    return given == '_' ? known == '-' : std::tolower(static_cast<unsigned char>(given)) == known;
  };
  for (const Answer& answer : answers) {
    if (std::ranges::equal(name, answer.name, same)) return answer;
  }
  throw std::invalid_argument("unknown answer \"" + std::string(name) +
                              "\"; --list-answers prints the names");
}

}  // namespace

std::span<const Answer> send_answers() {
  static const std::vector<Answer> answers = make_send_answers();
  return answers;
}

std::span<const Answer> token_answers() {
  static const std::vector<Answer> answers = make_token_answers();
  return answers;
}

const Answer& send_answer(std::string_view name) {
  return find(send_answers(), name);
}

const Answer& token_answer(std::string_view name) {
  return find(token_answers(), name);
}

Answer invalid_argument(std::string_view name, Stage stage, std::string_view field,
                        std::string_view message) {
  std::vector<Json> details;
  details.push_back(bad_field(field, message));
  if (stage == Stage::kChecking) details.push_back(fcm_error(kInvalid));
  return error(name, 400, kInvalid, message, details);
}

Answer oauth_error(std::string_view name, int status, std::string_view code,
                   std::string_view description) {
  return {name, status, Json{{"error", code}, {"error_description", description}}.dump(),
          std::string(description)};
}

Reply to_reply(const Answer& answer, std::string_view project) {
  Reply reply{answer.action, answer.status, answer.body};
  if (const size_t at = reply.body.find(kProjectMark);
      at != std::string::npos && !project.empty()) {
    reply.body.replace(at, kProjectMark.size(), project);
  }
  return reply;
}

}  // namespace notify::emulator
