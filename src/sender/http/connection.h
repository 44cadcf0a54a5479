// One HTTP/2 connection. Each has a multi handle to itself, as libcurl's work for an event grows
// with the number of transfers on the handle.
#pragma once

#include <poll.h>

#include <memory>
#include <span>
#include <vector>

#include "sender/http/batcher.h"
#include "sender/http/transfer.h"

namespace notify::sender::http {

class Connection {
 public:
  static constexpr std::uint32_t kStreams = 100;
  static constexpr std::uint32_t kBulkStreams = 96;

  explicit Connection(Time now);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  Room room(Time now) const;
  bool is_connecting() const { return !established_ && !retired_; }
  // Has no transfer, and is broken or has had none for that long.
  bool is_spent(Time now, Duration idle_limit) const;

  void add(std::unique_ptr<Transfer> transfer, Time now);
  // Sends what was added.
  void flush();

  // Appends the sockets to wait for, and returns when to call act() if none is ready.
  Time watch(std::vector<pollfd>& sockets, Time now) const;
  // Takes those sockets back from poll(). Returns whether there was anything to do.
  bool act(std::span<const pollfd> sockets, Time now);
  // Moves out the transfers that have ended.
  void collect(std::vector<Exchange>& exchanges, std::vector<std::unique_ptr<Transfer>>& spare);

 private:
  static int on_socket(CURL*, curl_socket_t socket, int what, void* self, void*);
  void start_afresh();
  void start(std::span<const std::unique_ptr<Transfer>> transfers);
  void run_timers();
  Time deadline() const;
  void note(const Exchange& exchange, CURL* easy, Time now);

  Batcher batcher_;
  CURLM* multi_ = nullptr;
  int last_socket_ = -1;  // still libcurl's, though unnamed, while there is no transfer
  std::vector<pollfd> sockets_;
  std::vector<std::unique_ptr<Transfer>> transfers_;  // oldest first
  std::size_t unstarted_ = 0;
  bool established_ = false;
  bool answered_ = false;
  bool retired_ = false;
  Time timer_ = kNever;
  Time last_sign_of_life_;
  Time rest_until_ = kLongAgo;
  Duration latency_{};
};

}  // namespace notify::sender::http
