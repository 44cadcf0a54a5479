// Keeps one project's access token fresh, on a thread of its own.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "sender/fcm/credentials.h"

namespace notify::sender::fcm {

// The right to send for a project.
struct Access {
  std::string project;
  std::shared_ptr<const http::Endpoint> endpoint;
  Time expires = kLongAgo;
};

class TokenKeeper {
 public:
  struct Listener {
    std::function<void(Access)> on_access;
    std::function<void(std::string)> on_failure;
    std::function<void(std::string)> on_key_file;  // what is wrong with it; empty if nothing
  };

  TokenKeeper(std::unique_ptr<Credentials> credentials, std::string base_url, http::Trust trust,
              Listener listener);

  // FCM has turned the token down.
  void refresh();

 private:
  void run(const std::stop_token& stop);
  bool key_has_changed();
  // Returns when to fetch the next.
  Time fetch(const std::stop_token& stop);

  std::unique_ptr<Credentials> credentials_;
  std::string base_url_;
  http::Trust trust_;
  Listener listener_;
  Backoff backoff_{250ms, 5s};
  Bell bell_;
  std::atomic<bool> wanted_ = false;
  std::jthread thread_;
};

}  // namespace notify::sender::fcm
