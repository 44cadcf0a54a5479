// Serves /metrics for Prometheus, and /health.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "sender/metrics.h"

namespace httplib {
class Server;
}

namespace notify::sender {

class Monitor {
 public:
  // `listen` is as for --listen. Throws if that address cannot be had.
  Monitor(const std::string& listen, const Stats& stats, std::function<Snapshot()> snapshot);
  ~Monitor();

  // Empty if nothing is served.
  const std::string& url() const { return url_; }

 private:
  bool bind(const std::string& host, int port);

  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace notify::sender
