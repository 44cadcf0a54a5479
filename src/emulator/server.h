// The TLS port: its connections, and the replies that wait out their latency.
#pragma once

#include <event2/listener.h>

#include <chrono>
#include <memory>
#include <queue>
#include <unordered_map>
#include <vector>

#include "emulator/connection.h"
#include "emulator/crypto.h"
#include "emulator/http1_connection.h"
#include "emulator/service.h"
#include "emulator/socket.h"

namespace notify::emulator {

class Server {
 public:
  Server(event_base* base, int listener, TlsContext tls, Service& service);

  // Writes what this loop turn produced, once for each connection, and frees the closed ones.
  void end_turn();

  size_t open_connections() const { return connections_.size(); }
  void for_each_connection(void (Connection::*action)());

  // The rest is for the connections, which go by their numbers.
  event_base* base() const { return base_; }
  Service& service() const { return service_; }
  Http1Backend& http1_backend() { return http1_backend_; }
  void adopt(uint64_t number, std::unique_ptr<Connection> connection);
  void answer_after(std::chrono::milliseconds delay, uint64_t number, int32_t stream);
  void flush_later(uint64_t number) { unflushed_.push_back(number); }

  // The object lasts until the end of the turn, as its caller may be on the stack.
  void retire(uint64_t number);

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiting {
    Clock::time_point due;
    uint64_t connection;
    int32_t stream;

    auto operator<=>(const Waiting&) const = default;
  };

  void accept(int fd);
  void answer_due();
  void set_timer();
  Connection* find(uint64_t number) const;

  event_base* base_;
  TlsContext tls_;
  Service& service_;
  Http1Backend http1_backend_;
  Owned<evconnlistener, evconnlistener_free> listener_;
  Event timer_;
  Clock::time_point timer_due_ = Clock::time_point::max();
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
  uint64_t last_number_ = 0;
  std::unordered_map<uint64_t, std::unique_ptr<Connection>> connections_;
  std::vector<uint64_t> unflushed_;
  std::vector<std::unique_ptr<Connection>> retired_;
};

}  // namespace notify::emulator
