// HTTP/1.1 on the TLS port, for clients such as Google's Python and Node libraries. libevent's HTTP
// server cannot take over an open socket, so the decrypted bytes are relayed to it over loopback.
#pragma once

#include <event2/bufferevent.h>

#include <optional>
#include <unordered_map>

#include "emulator/connection.h"
#include "emulator/socket.h"
#include "emulator/stats.h"

namespace notify::emulator {

class Http1Connection;
class Server;

// Parses the relayed requests, and hands each to the connection that it came through.
struct Http1Backend {
  explicit Http1Backend(event_base* base);

  uint16_t port = 0;
  std::unordered_map<uint16_t, Http1Connection*> by_relay_port;
  HttpServer server;
};

class Http1Connection final : public Connection {
 public:
  Http1Connection(Server& server, uint64_t number, TlsSocket socket);
  ~Http1Connection() override;

  void handle(evhttp_request* request);

  void answer(int32_t stream) override;
  void go_away() override;
  void silence() override { silent_ = true; }
  void drop() override;

 private:
  using Channel = Owned<bufferevent, bufferevent_free>;

  static void relay(bufferevent* from, void* data);
  static void on_written(bufferevent* to, void* data);
  static void on_ended(bufferevent* side, short what, void* data);
  void close();

  Server& server_;
  uint64_t number_;
  TlsSocket socket_;
  Channel client_;
  Channel backend_;
  uint16_t relay_port_ = 0;
  evhttp_request* waiting_ = nullptr;
  Reply reply_;
  std::optional<InFlight> in_flight_;
  bool silent_ = false;
  bool going_away_ = false;
  bool backend_ended_ = false;
};

}  // namespace notify::emulator
