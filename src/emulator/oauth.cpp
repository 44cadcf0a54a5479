#include "emulator/oauth.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include <jwt/jwt.hpp>
#include <sstream>

#include "emulator/crypto.h"
#include "emulator/text.h"

namespace notify::emulator {
namespace {

using Json = nlohmann::json;
using Clock = std::chrono::system_clock;

constexpr size_t kAccessTokenLength = 1000;
constexpr double kMaxJwtSeconds = 65 * 60;
constexpr double kClockSkewSeconds = 5 * 60;
constexpr std::string_view kBase64Url =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

Reply refuse(std::string_view name) {
  return to_reply(token_answer(name));
}

std::string form_value(const std::string& form, const char* name) {
  evkeyvalq values{};
  if (evhttp_parse_query_str(form.c_str(), &values) != 0) return "";
  const char* found = evhttp_find_header(&values, name);
  std::string value = found ? found : "";
  evhttp_clear_headers(&values);
  return value;
}

// cpp-jwt's decoder asserts on anything else.
bool is_base64url(std::string_view text) {
  return is_word(text, "-_") && text.size() % 4 != 1;
}

Json decode(std::string_view part) {
  if (!is_base64url(part)) return nullptr;
  return Json::parse(jwt::base64_uri_decode(part.data(), part.size()), nullptr, false);
}

std::string text_at(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

bool is_timely(const Json& claims) {
  const Json issued = claims.value("iat", Json());
  const Json expires = claims.value("exp", Json());
  if (!issued.is_number() || !expires.is_number()) return false;
  const auto now = static_cast<double>(Clock::to_time_t(Clock::now()));
  const double span = expires.get<double>() - issued.get<double>();
  return span >= 0 && span <= kMaxJwtSeconds && issued <= now + kClockSkewSeconds &&
         expires >= now - kClockSkewSeconds;
}

bool allows_messaging(const std::string& scopes) {
  std::istringstream list(scopes);
  for (std::string scope; list >> scope;) {
    if (scope == "https://www.googleapis.com/auth/firebase.messaging" ||
        scope == "https://www.googleapis.com/auth/cloud-platform") {
      return true;
    }
  }
  return false;
}

}  // namespace

Reply OAuth::exchange(const std::string& form) {
  ++stats_.token_requests;
  if (const Answer* fault = take_fault()) return to_reply(*fault);
  if (form_value(form, "grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer") {
    return refuse("unsupported-grant-type");
  }
  return verify(form_value(form, "assertion"));
}

Reply OAuth::issue_to_instance() {
  ++stats_.token_requests;
  const Answer* fault = take_fault();
  return fault ? to_reply(*fault) : issue(accounts_.first());
}

Reply OAuth::verify(std::string_view assertion) {
  if (std::ranges::count(assertion, '.') != 2) return refuse("invalid-request");
  const std::string_view signed_part = assertion.substr(0, assertion.rfind('.'));
  const std::string_view signature = assertion.substr(signed_part.size() + 1);
  const Json header = decode(signed_part.substr(0, signed_part.find('.')));
  const Json claims = decode(signed_part.substr(signed_part.find('.') + 1));
  if (!header.is_object() || !claims.is_object() || !is_base64url(signature)) {
    return refuse("invalid-request");
  }

  const Account* account = accounts_.by_email(text_at(claims, "iss"));
  if (!account) return refuse("account-not-found");
  if (text_at(header, "alg") != "RS256" ||
      (header.contains("kid") && text_at(header, "kid") != account->key_id) ||
      !jwt::PEMSign<jwt::algo::RS256>::verify(account->public_key, std::string(signed_part),
                                              std::string(signature))
           .first) {
    return refuse("invalid-grant");
  }
  if (!is_timely(claims)) return refuse("wrong-clock");
  // Google's libraries name Google's endpoint whatever the key file says.
  if (const std::string audience = text_at(claims, "aud");
      audience != accounts_.token_uri() && audience != "https://oauth2.googleapis.com/token") {
    return refuse("wrong-audience");
  }
  const std::string scopes = text_at(claims, "scope");
  if (scopes.empty()) return refuse("invalid-scope");
  return allows_messaging(scopes) ? issue(*account) : refuse("id-token-only");
}

Reply OAuth::issue(const Account& account) {
  const Time now = Clock::now();
  std::erase_if(grants_, [now](const auto& grant) {
    return grant.second.expires + std::chrono::hours(1) < now;
  });
  std::string token = "ya29.c.";
  token += random_text(kAccessTokenLength - token.size(), kBase64Url);
  grants_.emplace(token, Grant{&account, now + lifetime_});
  ++stats_.tokens_issued;
  const Json body{
      {"access_token", token}, {"expires_in", lifetime_.count()}, {"token_type", "Bearer"}};
  return {.status = 200, .body = body.dump()};
}

const Answer* OAuth::refusal(std::string_view authorization, std::string_view project,
                             Time now) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!equal_ignoring_case(authorization.substr(0, kScheme.size()), kScheme)) {
    return &send_answer("credentials-missing");
  }
  const auto found = grants_.find(authorization.substr(kScheme.size()));
  if (found == grants_.end()) return &send_answer("unauthenticated");
  const Grant& grant = found->second;
  if (grant.expires <= now) return &send_answer("access-token-expired");
  if (grant.account->project == project) return nullptr;
  return &send_answer(accounts_.by_project(project) ? "permission-denied" : "consumer-invalid");
}

void OAuth::set_fault(const Answer* answer, std::optional<int64_t> times) {
  fault_ = answer;
  fault_times_ = times;
}

const Answer* OAuth::take_fault() {
  if (fault_times_ == 0) return nullptr;
  if (fault_times_) --*fault_times_;
  return fault_;
}

}  // namespace notify::emulator
