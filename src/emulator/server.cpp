#include "emulator/server.h"

#include <openssl/err.h>

#include "emulator/http2_connection.h"

namespace notify::emulator {
namespace {

// A connection until TLS has settled which HTTP version it speaks.
class Handshake final : public Connection {
 public:
  Handshake(Server& server, uint64_t number, TlsSocket socket)
      : server_(server), number_(number), socket_(std::move(socket)) {
    wait_for(EV_READ);
  }

  void drop() override {
    ready_.reset();
    reset_on_close(SSL_get_fd(socket_.get()));
    server_.retire(number_);
  }

 private:
  void wait_for(short what) {
    ready_.reset(event_new(
        server_.base(), SSL_get_fd(socket_.get()), what,
        [](int, short, void* self) { static_cast<Handshake*>(self)->advance(); }, this));
    event_add(ready_.get(), nullptr);
  }

  void advance() {
    ERR_clear_error();
    const int error = SSL_get_error(socket_.get(), SSL_accept(socket_.get()));
    if (error == SSL_ERROR_WANT_READ) return wait_for(EV_READ);
    if (error == SSL_ERROR_WANT_WRITE) return wait_for(EV_WRITE);
    ready_.reset();
    server_.retire(number_);
    if (error != SSL_ERROR_NONE) return;

    const unsigned char* protocol = nullptr;
    unsigned int size = 0;
    SSL_get0_alpn_selected(socket_.get(), &protocol, &size);
    if (std::string_view(reinterpret_cast<const char*>(protocol), size) == "h2") {
      server_.adopt(number_, make_http2_connection(server_, number_, std::move(socket_)));
    } else {
      server_.adopt(number_,
                    std::make_unique<Http1Connection>(server_, number_, std::move(socket_)));
    }
  }

  Server& server_;
  uint64_t number_;
  TlsSocket socket_;
  Event ready_;
};

}  // namespace

Server::Server(event_base* base, int listener, TlsContext tls, Service& service)
    : base_(base),
      tls_(std::move(tls)),
      service_(service),
      http1_backend_(base),
      listener_(evconnlistener_new(
          base,
          [](evconnlistener*, int fd, sockaddr*, int, void* self) {
            static_cast<Server*>(self)->accept(fd);
          },
          this, LEV_OPT_CLOSE_ON_FREE, 0, listener)),
      timer_(evtimer_new(
          base, [](int, short, void* self) { static_cast<Server*>(self)->answer_due(); }, this)) {}

void Server::accept(int fd) {
  TlsSocket socket(SSL_new(tls_.get()));
  BIO* bio = BIO_new_socket(fd, BIO_CLOSE);
  SSL_set_bio(socket.get(), bio, bio);
  ++service_.stats().connections_total;
  const uint64_t number = ++last_number_;
  adopt(number, std::make_unique<Handshake>(*this, number, std::move(socket)));
}

void Server::adopt(uint64_t number, std::unique_ptr<Connection> connection) {
  connections_.emplace(number, std::move(connection));
}

void Server::retire(uint64_t number) {
  if (auto node = connections_.extract(number)) retired_.push_back(std::move(node.mapped()));
}

Connection* Server::find(uint64_t number) const {
  const auto found = connections_.find(number);
  return found == connections_.end() ? nullptr : found->second.get();
}

void Server::for_each_connection(void (Connection::*action)()) {
  std::vector<Connection*> all;  // the action may retire them
  all.reserve(connections_.size());
  for (const auto& entry : connections_) all.push_back(entry.second.get());
  for (Connection* connection : all) (connection->*action)();
}

void Server::answer_after(std::chrono::milliseconds delay, uint64_t number, int32_t stream) {
  // Whole milliseconds, so that one wake-up and one write serve many replies.
  waiting_.push(
      {std::chrono::ceil<std::chrono::milliseconds>(Clock::now()) + delay, number, stream});
}

void Server::answer_due() {
  timer_due_ = Clock::time_point::max();
  for (const auto now = Clock::now(); !waiting_.empty() && waiting_.top().due <= now;) {
    const Waiting next = waiting_.top();
    waiting_.pop();
    if (Connection* connection = find(next.connection)) connection->answer(next.stream);
  }
}

void Server::set_timer() {
  if (waiting_.empty() || waiting_.top().due >= timer_due_) return;
  timer_due_ = waiting_.top().due;
  const int64_t us = std::max<int64_t>(
      0, std::chrono::ceil<std::chrono::microseconds>(timer_due_ - Clock::now()).count());
  const timeval wait{us / 1'000'000, us % 1'000'000};
  evtimer_add(timer_.get(), &wait);
}

void Server::end_turn() {
  for (const uint64_t number : unflushed_) {
    if (Connection* connection = find(number)) connection->flush();
  }
  unflushed_.clear();
  retired_.clear();
  set_timer();
}

}  // namespace notify::emulator
