#include "sender/http/transfer.h"

namespace notify::sender::http {
namespace {

constexpr unsigned kRewrittenHttp2 = 0x080100;

bool is_connect_failure(CURLcode result) {
  return result == CURLE_COULDNT_RESOLVE_PROXY || result == CURLE_COULDNT_RESOLVE_HOST ||
         result == CURLE_COULDNT_CONNECT || result == CURLE_SSL_CONNECT_ERROR ||
         result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
}

}  // namespace

Transfer::Transfer(const Trust& trust) : easy_(make_easy(trust, reply_)) {
  curl_easy_setopt(easy(), CURLOPT_PRIVATE, this);
  curl_easy_setopt(easy(), CURLOPT_PIPEWAIT, 1L);
  curl_easy_setopt(easy(), CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy(), CURLOPT_TCP_KEEPIDLE, 20L);
  curl_easy_setopt(easy(), CURLOPT_TCP_KEEPINTVL, 5L);
  curl_easy_setopt(easy(), CURLOPT_BUFFERSIZE, 1024L);
  curl_easy_setopt(easy(), CURLOPT_UPLOAD_BUFFERSIZE, 16384L);
  curl_easy_setopt(easy(), CURLOPT_PREREQFUNCTION, before_request);
  curl_easy_setopt(easy(), CURLOPT_PREREQDATA, this);
  // libcurl resends a POST, unasked, when a reused connection dies before the answer, although the
  // server may have acted on it. It exempts handles with this RTSP setting (Curl_retry_request),
  // which means nothing else to HTTP, and still resends what REFUSED_STREAM or GOAWAY turned down.
  // A libcurl built without RTSP has every resend stopped by before_request.
  resends_are_safe_ = curl_easy_setopt(easy(), CURLOPT_RTSP_REQUEST,
                                       static_cast<long>(CURL_RTSPREQ_RECEIVE)) == CURLE_OK;
}

Transfer& Transfer::of(CURL* easy) {
  char* self = nullptr;
  curl_easy_getinfo(easy, CURLINFO_PRIVATE, &self);
  return *reinterpret_cast<Transfer*>(self);
}

int Transfer::before_request(void* self, char*, char*, int, int) {
  auto& transfer = *static_cast<Transfer*>(self);
  return ++transfer.departures_ == 1 || transfer.resends_are_safe_ ? CURL_PREREQFUNC_OK
                                                                   : CURL_PREREQFUNC_ABORT;
}

void Transfer::prepare(Call call, Source& source, Time now) {
  call_ = std::move(call);
  started_ = now;
  departures_ = 0;
  reply_.clear();
  if (aimed_at_ != call_.endpoint) {
    call_.endpoint->aim(easy());
    aimed_at_ = call_.endpoint;
  }
  source.write_body(call_.request, body_);
  curl_easy_setopt(easy(), CURLOPT_POSTFIELDSIZE, static_cast<long>(body_.size()));
  curl_easy_setopt(easy(), CURLOPT_POSTFIELDS, body_.data());
}

SSL* Transfer::tls_session() const {
  const curl_tlssessioninfo* tls = nullptr;
  if (has_left()) curl_easy_getinfo(easy(), CURLINFO_TLS_SSL_PTR, &tls);
  if (tls == nullptr || tls->backend != CURLSSLBACKEND_OPENSSL) return nullptr;
  return static_cast<SSL*>(tls->internals);
}

bool Transfer::may_have_arrived(CURLcode result) const {
  if (!has_left()) return false;
  if (!resends_are_safe_) return true;
  if (is_connect_failure(result)) return false;  // of the connection for a safe resend
  if (curl_version_info(CURLVERSION_NOW)->version_num >= kRewrittenHttp2) return true;
  // Before that, the last stream that a GOAWAY turns down is not resent, and ends with this code.
  // So, rarely, does one that the server took, so the benefit of the doubt ends with the redials.
  if (result == CURLE_HTTP2) return call_.redials == Call::kMaxRedials;
  curl_off_t uploaded = 0;
  curl_easy_getinfo(easy(), CURLINFO_SIZE_UPLOAD_T, &uploaded);
  return uploaded > 0;
}

Exchange Transfer::conclude(CURLcode result) {
  Response response;
  response.error = result;
  // Until a request starts, the handle still describes the one before.
  if (has_left()) curl_easy_getinfo(easy(), CURLINFO_RESPONSE_CODE, &response.status);
  response.left = response.status != 0 || may_have_arrived(result);
  reusable_ = result == CURLE_OK && departures_ == 1;
  if (response.status > 200) {
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy(), CURLINFO_RETRY_AFTER, &retry_after);
    response.retry_after_s = retry_after;
    response.body = reply_;
  }
  return {std::move(call_), started_, std::move(response)};
}

}  // namespace notify::sender::http
