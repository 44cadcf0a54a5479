#include "emulator/socket.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <netinet/tcp.h>

#include <stdexcept>

#include "emulator/files.h"

namespace notify::emulator {

sockaddr_in ipv4_address(const std::string& host, uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  if (inet_pton(AF_INET, host == "localhost" ? kLoopback : host.c_str(), &address.sin_addr) != 1) {
    throw std::invalid_argument("\"" + host + "\" is not an IPv4 address");
  }
  return address;
}

int listen_on(const std::string& host, uint16_t port) {
  const sockaddr_in address = ipv4_address(host, port);
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const int on = 1;
  // Accepted sockets inherit TCP_NODELAY.
  if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(fd, SOMAXCONN) != 0) {
    throw_errno("cannot listen on " + host + ":" + std::to_string(port));
  }
  return fd;
}

uint16_t local_port(int fd) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

void reset_on_close(int fd) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

HttpServer serve_http1(event_base* base, int listener, void (*handler)(evhttp_request*, void*),
                       void* argument) {
  HttpServer server(evhttp_new(base));
  if (!server || evhttp_accept_socket(server.get(), listener) != 0)
    throw_errno("cannot serve HTTP");
  evhttp_set_max_headers_size(server.get(), kMaxBodyBytes);
  evhttp_set_max_body_size(server.get(), kMaxBodyBytes);
  evhttp_set_gencb(server.get(), handler, argument);
  return server;
}

std::string body_of(evhttp_request* request) {
  evbuffer* input = evhttp_request_get_input_buffer(request);
  std::string body(evbuffer_get_length(input), '\0');
  evbuffer_remove(input, body.data(), body.size());
  return body;
}

void send_http1(evhttp_request* request, const Reply& reply) {
  evkeyvalq* headers = evhttp_request_get_output_headers(request);
  if (!evhttp_find_header(headers, "Content-Type")) {
    evhttp_add_header(headers, "Content-Type", std::string(reply.content_type()).c_str());
  }
  if (!reply.retry_after.empty()) {
    evhttp_add_header(headers, "Retry-After", reply.retry_after.c_str());
  }
  evbuffer_add(evhttp_request_get_output_buffer(request), reply.body.data(), reply.body.size());
  evhttp_send_reply(request, reply.status, nullptr, nullptr);
}

}  // namespace notify::emulator
