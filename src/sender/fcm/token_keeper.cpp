#include "sender/fcm/token_keeper.h"

namespace notify::sender::fcm {
namespace {

constexpr Duration kFileInterval = 1s;
constexpr Duration kLeastInterval = 250ms;
constexpr Duration kRefreshMargin = 5min;
constexpr Duration kExpiryMargin = 20s;

}  // namespace

TokenKeeper::TokenKeeper(std::unique_ptr<Credentials> credentials, std::string base_url,
                         http::Trust trust, Listener listener)
    : credentials_(std::move(credentials)),
      base_url_(std::move(base_url)),
      trust_(std::move(trust)),
      listener_(std::move(listener)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void TokenKeeper::refresh() {
  wanted_ = true;
  bell_.ring();
}

void TokenKeeper::run(const std::stop_token& stop) {
  Time due = kLongAgo;
  while (!stop.stop_requested()) {
    const bool wanted = wanted_.exchange(false);
    if (key_has_changed() || wanted || Clock::now() >= due) {
      due = fetch(stop);
      pause_for(kLeastInterval, stop);
    }
    bell_.wait_until(std::min(due, Clock::now() + kFileInterval), stop);
  }
}

bool TokenKeeper::key_has_changed() {
  try {
    const bool changed = credentials_->reload();
    listener_.on_key_file({});
    return changed;
  } catch (const std::exception& error) {
    listener_.on_key_file(error.what());
    return false;
  }
}

Time TokenKeeper::fetch(const std::stop_token& stop) {
  const Time asked = Clock::now();
  try {
    const AccessToken token = credentials_->fetch(trust_, stop);
    auto endpoint = std::make_shared<const http::Endpoint>(
        base_url_ + "/v1/projects/" + token.project + "/messages:send", token.bearer);
    const Time end = asked + token.lifetime;
    listener_.on_access(
        {token.project, std::move(endpoint), end - std::min(kExpiryMargin, token.lifetime / 10)});
    backoff_.reset();
    return end - std::min(kRefreshMargin, token.lifetime / 2);
  } catch (const std::exception& error) {
    listener_.on_failure(error.what());
    return Clock::now() + backoff_.next();
  }
}

}  // namespace notify::sender::fcm
