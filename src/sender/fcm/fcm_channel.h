// Firebase Cloud Messaging's HTTP v1 API, for one project or several.
#pragma once

#include <mutex>

#include "sender/channel.h"
#include "sender/fcm/options.h"
#include "sender/fcm/project.h"
#include "sender/http/pool.h"

namespace notify::sender::fcm {

class FcmChannel : public Channel, private http::Source {
 public:
  // Throws if an option or a key file is wrong.
  FcmChannel(const Options& options, Listener listener);
  ~FcmChannel() override;

  Room room() override;
  void send(const std::vector<Request>& requests) override;
  void give_back() override;
  std::vector<Problem> problems() override;

 private:
  Backlog take(Room room, std::vector<http::Call>& calls) override;
  void write_body(const Request& request, std::string& body) override;
  void finish(std::vector<http::Exchange>& exchanges) override;

  TokenKeeper::Listener token_listener(std::size_t project);
  void deliver(std::vector<Outcome>& outcomes) const;
  // These need the mutex.
  Room room_at(Time now);
  std::size_t queue_target(Time now);
  void wake_pool();
  std::optional<std::size_t> find_project(const std::string& id) const;
  bool try_again(http::Call& call, const Answer& answer);

  const Listener listener_;

  std::mutex mutex_;
  std::vector<Project> projects_;
  std::size_t first_in_turn_ = 0;
  double recent_starts_ = 0;  // a count that fades with time
  Time faded_at_ = kLongAgo;
  bool room_is_awaited_ = false;
  bool giving_back_ = false;
  Note unknown_project_;
  std::vector<std::unique_ptr<TokenKeeper>> keepers_;

  std::optional<http::Pool> pool_;
};

}  // namespace notify::sender::fcm
