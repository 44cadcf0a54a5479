#include "sender/http/connection.h"

namespace notify::sender::http {
namespace {

constexpr Duration kSuspectSilence = 2s;
constexpr Duration kLongestRest = 25ms;
constexpr int kTimerRounds = 8;

bool has_hung_up(int socket) {
  pollfd state{socket, POLLRDHUP, 0};
  return socket >= 0 && poll(&state, 1, 0) > 0;
}

}  // namespace

Connection::Connection(Time now) : last_sign_of_life_(now) {
  start_afresh();
}

void Connection::start_afresh() {
  if (multi_ != nullptr) curl_multi_cleanup(multi_);
  sockets_.clear();
  last_socket_ = -1;
  answered_ = false;
  multi_ = curl_multi_init();
  if (multi_ == nullptr) throw std::bad_alloc{};
  // The second takes over while the first winds down after a GOAWAY.
  curl_multi_setopt(multi_, CURLMOPT_MAX_HOST_CONNECTIONS, 2L);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
}

Connection::~Connection() {
  for (const auto& transfer : transfers_) curl_multi_remove_handle(multi_, transfer->easy());
  curl_multi_cleanup(multi_);
}

int Connection::on_socket(CURL*, curl_socket_t socket, int what, void* self, void*) {
  std::vector<pollfd>& sockets = static_cast<Connection*>(self)->sockets_;
  static_cast<Connection*>(self)->last_socket_ = socket;
  std::erase_if(sockets, [socket](const pollfd& known) { return known.fd == socket; });
  if (what != CURL_POLL_REMOVE) {
    const int events =
        ((what & CURL_POLL_IN) != 0 ? POLLIN : 0) | ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0);
    sockets.push_back({socket, static_cast<short>(events), 0});
  }
  return 0;
}

Room Connection::room(Time now) const {
  const auto used = static_cast<std::uint32_t>(transfers_.size());
  // One request opens the connection, so that a failure to connect is not repeated a hundred times.
  if (!established_) return used == 0 && !retired_ ? Room{1, 1} : Room{};
  const bool silent = used > 0 && now - last_sign_of_life_ > kSuspectSilence + 2 * latency_;
  if (retired_ || silent) return {};
  return {kStreams - used, kBulkStreams - std::min(used, kBulkStreams)};
}

bool Connection::is_spent(Time now, Duration idle_limit) const {
  return transfers_.empty() && (retired_ || !established_ || now - last_sign_of_life_ > idle_limit);
}

void Connection::add(std::unique_ptr<Transfer> transfer, Time now) {
  if (transfers_.empty()) {
    last_sign_of_life_ = now;
    // A recent libcurl does not always look before it reuses a connection. What it wrote to a
    // closed one would count as having perhaps arrived, and cost a retry.
    if (has_hung_up(last_socket_)) start_afresh();
  }
  transfers_.push_back(std::move(transfer));
  ++unstarted_;
}

// The first request shows which TLS session is in use, and the last takes the held ones along.
void Connection::flush() {
  const auto batch = std::span{transfers_}.last(std::exchange(unstarted_, 0));
  if (batch.size() <= 2) return start(batch);
  start(batch.first(1));
  if (SSL* session = batch.front()->tls_session()) batcher_.attach(session);
  batcher_.batch([&] { start(batch.subspan(1, batch.size() - 2)); });
  start(batch.last(1));
}

void Connection::start(std::span<const std::unique_ptr<Transfer>> transfers) {
  for (const auto& transfer : transfers) {
    if (curl_multi_add_handle(multi_, transfer->easy()) != CURLM_OK) throw std::bad_alloc{};
  }
  run_timers();
}

void Connection::run_timers() {
  long wait_ms = 0;
  int running = 0;
  for (int round = 0;
       curl_multi_timeout(multi_, &wait_ms) == CURLM_OK && wait_ms == 0 && round < kTimerRounds;
       ++round) {
    curl_multi_socket_action(multi_, CURL_SOCKET_TIMEOUT, 0, &running);
  }
  timer_ = wait_ms < 0 ? kNever : Clock::now() + wait_ms * 1ms;
  if (!established_ && !transfers_.empty()) established_ = transfers_.front()->has_left();
}

// Of the oldest transfer. libcurl's own timeouts would put each in a tree, and move it at each
// read.
Time Connection::deadline() const {
  if (transfers_.empty()) return kNever;
  return transfers_.front()->started() + (established_ ? kTimeout : kConnectTimeout);
}

Time Connection::watch(std::vector<pollfd>& sockets, Time now) const {
  const bool resting = now < rest_until_;
  for (pollfd socket : sockets_) {
    if (batcher_.holds_bytes()) socket.events |= POLLOUT;
    if (resting && socket.events == POLLIN) socket.events = POLLRDHUP;
    sockets.push_back(socket);
  }
  return std::min({timer_, deadline(), resting ? rest_until_ : kNever});
}

bool Connection::act(std::span<const pollfd> sockets, Time now) {
  const auto is_ready = [](const pollfd& socket) { return socket.revents != 0; };
  if (now < std::min(timer_, deadline()) && std::ranges::none_of(sockets, is_ready)) return false;
  batcher_.batch([&] {
    for (const pollfd& socket : sockets) {
      if (!is_ready(socket)) continue;
      const bool read = (socket.revents & ~POLLOUT) != 0 || batcher_.holds_bytes();
      const int events =
          (read ? CURL_CSELECT_IN : 0) | ((socket.revents & POLLOUT) != 0 ? CURL_CSELECT_OUT : 0);
      int running = 0;
      curl_multi_socket_action(multi_, socket.fd, events, &running);
    }
    run_timers();
  });
  return true;
}

void Connection::collect(std::vector<Exchange>& exchanges,
                         std::vector<std::unique_ptr<Transfer>>& spare) {
  const Time now = Clock::now();
  const std::size_t before = transfers_.size();
  const auto end = [&](Transfer& transfer, CURLcode result) {
    exchanges.push_back(transfer.conclude(result));
    note(exchanges.back(), transfer.easy(), now);
    curl_multi_remove_handle(multi_, transfer.easy());
    const auto place = std::ranges::find(transfers_, &transfer, &std::unique_ptr<Transfer>::get);
    if (transfer.is_reusable()) spare.push_back(std::move(*place));
    transfers_.erase(place);
  };
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi_, &left)) {
    end(Transfer::of(message->easy_handle), message->data.result);
  }
  while (now >= deadline()) end(*transfers_.front(), CURLE_OPERATION_TIMEDOUT);
  if (transfers_.size() == before) return;
  run_timers();  // a transfer that waited for a stream may now start
  // Each read visits every transfer, so a full connection lets its answers gather for a while.
  rest_until_ = now + std::min(latency_ / 8, kLongestRest) * std::ssize(transfers_) / kStreams;
}

void Connection::note(const Exchange& exchange, CURL* easy, Time now) {
  if (exchange.response.status == 0) {
    // libcurl would go on using a connection that has gone silent.
    if (exchange.response.error != CURLE_HTTP2_STREAM) retired_ = true;
    return;
  }
  last_sign_of_life_ = now;
  const Duration taken = now - exchange.started;
  latency_ = answered_ ? latency_ + (taken - latency_) / 16 : taken;
  if (std::exchange(answered_, true)) return;
  long version = 0;
  curl_easy_getinfo(easy, CURLINFO_HTTP_VERSION, &version);
  if (version < CURL_HTTP_VERSION_2_0) {  // behind some proxies: a socket for each request
    curl_multi_setopt(multi_, CURLMOPT_MAX_HOST_CONNECTIONS, static_cast<long>(kStreams));
  }
}

}  // namespace notify::sender::http
