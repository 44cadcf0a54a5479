// One easy handle, used for request after request.
#pragma once

#include <openssl/types.h>

#include "sender/http/source.h"

namespace notify::sender::http {

class Transfer {
 public:
  explicit Transfer(const Trust& trust);

  static Transfer& of(CURL* easy);
  CURL* easy() const { return easy_.get(); }

  void prepare(Call call, Source& source, Time now);
  Time started() const { return started_; }
  // A connection is up, and the request has been given to it.
  bool has_left() const { return departures_ > 0; }
  // Null unless it is on a connection, and libcurl is built on OpenSSL.
  SSL* tls_session() const;
  Exchange conclude(CURLcode result);
  // libcurl keeps its count of resends, and its note of a refusal, from one request to the next.
  bool is_reusable() const { return reusable_; }

 private:
  static int before_request(void* self, char*, char*, int, int);
  bool may_have_arrived(CURLcode result) const;

  std::string reply_;
  std::string body_;
  std::shared_ptr<const Endpoint> aimed_at_;
  Easy easy_;
  Call call_;
  Time started_;
  int departures_ = 0;
  bool resends_are_safe_ = false;
  bool reusable_ = true;
};

}  // namespace notify::sender::http
