#include "sender/monitor.h"

#include <httplib.h>

#include <charconv>

#include "sender/log.h"

namespace notify::sender {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr int kFirstPort = 9464;
constexpr int kPortsToTry = 64;

std::pair<std::string, int> parse_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  std::string host = colon == std::string::npos ? kLoopback : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const char* last = text.data() + text.size();
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data() + (colon + 1), last, port);
  if (error != std::errc{} || end != last || host.empty()) {
    throw std::invalid_argument("--listen must be HOST:PORT or off, not " + text);
  }
  return {host, port};
}

// Kafka's troubles only delay delivery, so they are listed and do not fail the check.
void answer_health(const Snapshot& snapshot, httplib::Response& response) {
  std::string text;
  response.status = 200;
  for (const Problem& problem : snapshot.problems) {
    text += problem.component + ": " + log::one_line(problem.detail) + "\n";
    if (problem.component != "kafka") response.status = 503;
  }
  response.set_content(text.empty() ? "ok\n" : text, "text/plain; charset=utf-8");
}

}  // namespace

Monitor::Monitor(const std::string& listen, const Stats& stats,
                 std::function<Snapshot()> snapshot) {
  if (strcasecmp(listen.c_str(), "off") == 0) return;
  server_ = std::make_unique<httplib::Server>();
  server_->new_task_queue = [] { return new httplib::ThreadPool(2); };
  server_->set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(1);
  server_->set_payload_max_length(1024);
  // The default, SO_REUSEPORT, would let two senders share a port and answer in turn.
  server_->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server_->Get("/metrics", [&stats, snapshot](const auto&, httplib::Response& response) {
    response.set_content(metrics_text(stats, snapshot()), "text/plain; version=0.0.4");
  });
  server_->Get("/health",
               [snapshot = std::move(snapshot)](const auto&, httplib::Response& response) {
                 answer_health(snapshot(), response);
               });

  if (listen.empty()) {
    for (int i = 0; i < kPortsToTry && !bind(kLoopback, kFirstPort + i); ++i) {
    }
    if (url_.empty() && !bind(kLoopback, 0)) return;
  } else if (const auto [host, port] = parse_address(listen); !bind(host, port)) {
    throw std::runtime_error("--listen: cannot listen on " + listen +
                             "; it is in use, or is not an address of this host");
  }
  thread_ = std::jthread{[this] {
    server_->listen_after_bind();
    ended_ = true;
  }};
}

Monitor::~Monitor() {
  if (!thread_.joinable()) return;
  while (!server_->is_running() && !ended_) std::this_thread::yield();  // stop() would be missed
  server_->stop();
}

bool Monitor::bind(const std::string& host, int port) {
  if (port == 0) {
    port = server_->bind_to_any_port(host);
  } else if (!server_->bind_to_port(host, port)) {
    return false;
  }
  if (port <= 0) return false;
  const bool is_ipv6 = host.find(':') != std::string::npos;
  url_ = "http://" + (is_ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
  return true;
}

}  // namespace notify::sender
