// Sockets, and the libevent objects around them.
#pragma once

#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <openssl/ssl.h>

#include <cstdint>
#include <string>

#include "emulator/http.h"
#include "emulator/owned.h"

namespace notify::emulator {

using Event = Owned<event, event_free>;
using HttpServer = Owned<evhttp, evhttp_free>;

// Closes its socket when freed.
using TlsSocket = Owned<SSL, SSL_free>;

constexpr auto kLoopback = "127.0.0.1";

sockaddr_in ipv4_address(const std::string& host, uint16_t port);

// Returns a non-blocking socket. Port 0 picks a free one.
int listen_on(const std::string& host, uint16_t port);

uint16_t local_port(int fd);

// Makes the peer see a TCP reset when the socket is closed.
void reset_on_close(int fd);

// Serves plain HTTP/1.1 on a listening socket, which it then owns.
HttpServer serve_http1(event_base* base, int listener, void (*handler)(evhttp_request*, void*),
                       void* argument);
std::string body_of(evhttp_request* request);
void send_http1(evhttp_request* request, const Reply& reply);

}  // namespace notify::emulator
