#include "sender/http/curl.h"

#include <arpa/inet.h>

#include <algorithm>
#include <stdexcept>

#include "sender/files.h"

namespace notify::sender::http {
namespace {

constexpr std::size_t kMaxBodyBytes = 32'768;

std::size_t keep_body(char* data, std::size_t, std::size_t size, void* target) {
  auto& body = *static_cast<std::string*>(target);
  body.append(data, std::min(size, kMaxBodyBytes - body.size()));
  return size;
}

int abort_if_stopped(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

std::string url_part(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed{curl_url(), curl_url_cleanup};
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), part, &text, 0) != CURLUE_OK) {
    return {};
  }
  const std::unique_ptr<char, decltype(&curl_free)> owned{text, curl_free};
  return text;
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

void apply(const Trust& trust, CURL* easy) {
  char* system_folder = nullptr;
  curl_easy_getinfo(easy, CURLINFO_CAPATH, &system_folder);
  if (!trust.ca_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, trust.ca_file.c_str());
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  } else if (system_folder != nullptr) {
    // The folder is read on demand, whereas each connection would parse and keep the whole bundle.
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
  }
}

}  // namespace

Trust Trust::from(const std::string& ca_file) {
  if (!ca_file.empty() &&
      read_file(ca_file, "--ca-file").find("CERTIFICATE-----") == std::string::npos) {
    throw std::invalid_argument("--ca-file " + ca_file + " holds no PEM certificate");
  }
  return {ca_file};
}

Endpoint::Endpoint(std::string url, const std::vector<std::string>& headers, Route route)
    : url_(std::move(url)),
      direct_(route == Route::kNeverByProxy || is_loopback(url_part(url_, CURLUPART_HOST))) {
  for (const std::string& header : headers) headers_ = curl_slist_append(headers_, header.c_str());
}

// libcurl copies a header one character at a time, which for an access token is a fifth of the
// sender's work. The request target it takes whole and, as documented, verbatim. So the token
// follows the path there, and the version that libcurl appends ends the last of those headers.
Endpoint::Endpoint(std::string url, const BearerToken& token)
    : Endpoint(std::move(url), {"Content-Type:", "Accept:", "Expect:"}) {
  target_ = url_part(url_, CURLUPART_PATH) + " HTTP/1.1\r\nAuthorization: Bearer " + token.text() +
            "\r\nContent-Type: application/json\r\nUser-Agent: notify-sender/" NOTIFY_VERSION;
  url_.resize(
      std::min(url_.size(), url_.find('/', url_.find("//") + 2)));  // parsed for each request
}

void Endpoint::aim(CURL* easy) const {
  curl_easy_setopt(easy, CURLOPT_URL, url_.c_str());
  curl_easy_setopt(easy, CURLOPT_REQUEST_TARGET, target_.empty() ? nullptr : target_.c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_);
  curl_easy_setopt(easy, CURLOPT_PROXY, direct_ ? "" : nullptr);
}

std::optional<BearerToken> BearerToken::from(std::string text) {
  if (text.empty() || !std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; })) {
    return std::nullopt;
  }
  return BearerToken{std::move(text)};
}

bool is_https_url(const std::string& url) {
  return url_part(url, CURLUPART_SCHEME) == "https";
}

std::string advice_for(CURLcode error) {
  return error == CURLE_PEER_FAILED_VERIFICATION || error == CURLE_SSL_CACERT_BADFILE
             ? "its TLS certificate is not trusted; check --ca-file or the system's certificates"
             : "check the address, the network and any proxy";
}

Easy make_easy(const Trust& trust, std::string& body) {
  Easy easy{curl_easy_init()};
  if (!easy) throw std::bad_alloc{};
  curl_easy_setopt(easy.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy.get(), CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  curl_easy_setopt(easy.get(), CURLOPT_WRITEFUNCTION, keep_body);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEDATA, &body);
  apply(trust, easy.get());
  return easy;
}

Response fetch(const Endpoint& endpoint, const std::optional<std::string>& form, const Trust& trust,
               std::stop_token stop) {
  Response response;
  const Easy easy = make_easy(trust, response.body);
  endpoint.aim(easy.get());
  curl_easy_setopt(easy.get(), CURLOPT_CONNECTTIMEOUT, static_cast<long>(kConnectTimeout.count()));
  curl_easy_setopt(easy.get(), CURLOPT_TIMEOUT, static_cast<long>(kTimeout.count()));
  if (form) curl_easy_setopt(easy.get(), CURLOPT_POSTFIELDS, form->c_str());
  curl_easy_setopt(easy.get(), CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(easy.get(), CURLOPT_XFERINFOFUNCTION, abort_if_stopped);
  curl_easy_setopt(easy.get(), CURLOPT_XFERINFODATA, &stop);
  response.error = curl_easy_perform(easy.get());
  curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace notify::sender::http
