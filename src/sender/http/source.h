// What the HTTP threads need from a channel. Several of them call it at once.
#pragma once

#include <memory>
#include <vector>

#include "sender/channel.h"
#include "sender/clock.h"
#include "sender/http/curl.h"

namespace notify::sender::http {

struct Call {
  static constexpr int kMaxRedials = 2;  // tries at no cost, after FCM did not take it

  Request request;
  std::shared_ptr<const Endpoint> endpoint;
  // The source keeps these.
  std::uint16_t project = 0;
  std::uint8_t redials = 0;
  bool reauthorized = false;
};

struct Exchange {
  Call call;
  Time started;
  Response response;
};

class Source {
 public:
  struct Backlog {
    std::size_t ready = 0;  // calls that lack only a stream
    Time next = kNever;     // when to ask again, if a rate limit holds some back
  };

  virtual ~Source() = default;

  // Appends the calls that may start now.
  virtual Backlog take(Room room, std::vector<Call>& calls) = 0;
  virtual void write_body(const Request& request, std::string& body) = 0;
  virtual void finish(std::vector<Exchange>& exchanges) = 0;
};

}  // namespace notify::sender::http
