// libcurl handles with safe settings.
#pragma once

#include <curl/curl.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace notify::sender::http {

struct EasyCleanup {
  void operator()(CURL* easy) const { curl_easy_cleanup(easy); }
};
using Easy = std::unique_ptr<CURL, EasyCleanup>;

// The certificates that a server's must descend from. Nothing turns the check off.
struct Trust {
  // The system's if `ca_file` is empty. Throws std::invalid_argument if it holds no certificate.
  static Trust from(const std::string& ca_file);

  std::string ca_file;
};

// An access token that is safe in a header.
class BearerToken {
 public:
  static std::optional<BearerToken> from(std::string text);
  const std::string& text() const { return text_; }

 private:
  explicit BearerToken(std::string text) : text_(std::move(text)) {}
  std::string text_;
};

// Where to send, and with which headers.
class Endpoint {
 public:
  enum class Route { kUsual, kNeverByProxy };

  Endpoint(std::string url, const std::vector<std::string>& headers, Route route = Route::kUsual);
  // For posting JSON.
  Endpoint(std::string url, const BearerToken& token);
  ~Endpoint() { curl_slist_free_all(headers_); }
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;

  // This must outlive the handle's requests.
  void aim(CURL* easy) const;

 private:
  std::string url_;
  std::string target_;
  curl_slist* headers_ = nullptr;
  bool direct_;
};

bool is_https_url(const std::string& url);

// What to do about a failure to connect.
std::string advice_for(CURLcode error);

struct Response {
  CURLcode error = CURLE_OK;
  long status = 0;  // 0 if no answer came
  std::string body;
  std::int64_t retry_after_s = 0;
  bool left = true;  // false only if the server surely did not act on the request
};

inline constexpr std::chrono::seconds kConnectTimeout{5};
inline constexpr std::chrono::seconds kTimeout{15};  // a shorter one is known to cause repeats

// A handle that verifies TLS, and appends what it receives to `body`.
Easy make_easy(const Trust& trust, std::string& body);

// One blocking request: a POST if there is a form, otherwise a GET.
Response fetch(const Endpoint& endpoint, const std::optional<std::string>& form, const Trust& trust,
               std::stop_token stop);

}  // namespace notify::sender::http
