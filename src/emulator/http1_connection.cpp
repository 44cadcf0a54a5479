#include "emulator/http1_connection.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>

#include <utility>

#include "emulator/server.h"

namespace notify::emulator {
namespace {

void dispatch(evhttp_request* request, void* data) {
  const auto& connections = static_cast<Http1Backend*>(data)->by_relay_port;
  char* address = nullptr;
  uint16_t port = 0;
  evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
  const auto found = connections.find(port);
  if (found == connections.end()) return evhttp_send_error(request, HTTP_SERVUNAVAIL, nullptr);
  found->second->handle(request);
}

}  // namespace

Http1Backend::Http1Backend(event_base* base) {
  const int listener = listen_on(kLoopback, 0);
  port = local_port(listener);
  server = serve_http1(base, listener, dispatch, this);
}

Http1Connection::Http1Connection(Server& server, uint64_t number, TlsSocket socket)
    : server_(server),
      number_(number),
      socket_(std::move(socket)),
      client_(bufferevent_openssl_socket_new(server.base(), -1, socket_.get(), BUFFEREVENT_SSL_OPEN,
                                             0)),
      backend_(bufferevent_socket_new(server.base(), -1, BEV_OPT_CLOSE_ON_FREE)) {
  BIO_set_close(SSL_get_rbio(socket_.get()), BIO_CLOSE);  // libevent has just turned this off
  const sockaddr_in address = ipv4_address(kLoopback, server.http1_backend().port);
  bufferevent_socket_connect(backend_.get(), reinterpret_cast<const sockaddr*>(&address),
                             sizeof address);
  const int on = 1;
  setsockopt(bufferevent_getfd(backend_.get()), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  relay_port_ = local_port(bufferevent_getfd(backend_.get()));
  server.http1_backend().by_relay_port[relay_port_] = this;
  for (bufferevent* side : {client_.get(), backend_.get()}) {
    bufferevent_setcb(side, relay, on_written, on_ended, this);
    bufferevent_enable(side, EV_READ | EV_WRITE);
  }
}

Http1Connection::~Http1Connection() {
  server_.http1_backend().by_relay_port.erase(relay_port_);
  if (waiting_) evhttp_send_error(waiting_, HTTP_SERVUNAVAIL, nullptr);  // which frees it
}

void Http1Connection::handle(evhttp_request* request) {
  waiting_ = request;
  if (silent_) return;
  const char* authorization =
      evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
  reply_ =
      server_.service().handle({.is_post = evhttp_request_get_command(request) == EVHTTP_REQ_POST,
                                .path = evhttp_request_get_uri(request),
                                .authorization = authorization ? authorization : "",
                                .body = body_of(request)},
                               number_);
  if (reply_.is_send) in_flight_.emplace(server_.service().stats());
  if (reply_.delay.count() == 0) return answer(0);
  server_.answer_after(reply_.delay, number_, 0);
}

void Http1Connection::answer(int32_t /*stream*/) {
  if (silent_ || reply_.action == Action::kHang) return;
  if (reply_.action != Action::kRespond) return drop();  // there are no streams to reset
  if (going_away_) {
    evhttp_add_header(evhttp_request_get_output_headers(waiting_), "Connection", "close");
  }
  if (in_flight_) in_flight_->mark_answered();
  in_flight_.reset();
  send_http1(std::exchange(waiting_, nullptr), reply_);
}

void Http1Connection::go_away() {
  going_away_ = true;
}

void Http1Connection::drop() {
  reset_on_close(SSL_get_fd(socket_.get()));
  close();
}

void Http1Connection::close() {
  silent_ = true;
  server_.retire(number_);
}

void Http1Connection::relay(bufferevent* from, void* data) {
  auto& self = *static_cast<Http1Connection*>(data);
  evbuffer* input = bufferevent_get_input(from);
  if (self.silent_) {
    evbuffer_drain(input, evbuffer_get_length(input));
  } else {
    const Channel& to = from == self.client_.get() ? self.backend_ : self.client_;
    bufferevent_write_buffer(to.get(), input);
  }
}

void Http1Connection::on_written(bufferevent* /*to*/, void* data) {
  auto& self = *static_cast<Http1Connection*>(data);
  if (self.backend_ended_ && !self.silent_ &&
      evbuffer_get_length(bufferevent_get_output(self.client_.get())) == 0) {
    SSL_shutdown(self.socket_.get());
    self.close();
  }
}

void Http1Connection::on_ended(bufferevent* side, short what, void* data) {
  auto& self = *static_cast<Http1Connection*>(data);
  if (what & BEV_EVENT_CONNECTED) return;
  if (side == self.client_.get()) return self.close();
  self.backend_ended_ = true;
  on_written(side, data);
}

}  // namespace notify::emulator
