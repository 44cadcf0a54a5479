// One Firebase project: its queue, pace, access and health. Not thread-safe.
#pragma once

#include <deque>
#include <vector>

#include "sender/fcm/judge.h"
#include "sender/fcm/rate_limiter.h"
#include "sender/fcm/token_keeper.h"
#include "sender/http/source.h"

namespace notify::sender::fcm {

// Functions that take `held` append the requests that they give back unsent.
class Project {
 public:
  using Outcomes = std::vector<Outcome>;

  Project(std::string id, std::optional<unsigned> max_rate, Time now);

  const std::string& id() const { return access_.project; }
  Judge& judge() { return judge_; }

  void grant(Access access);
  void deny(std::string reason, Time now, Outcomes& held);
  // Returns false if that access was already replaced or revoked.
  bool revoke(const http::Endpoint* endpoint);
  void set_key_file_problem(std::string problem) { key_file_problem_ = std::move(problem); }

  // Takes whatever it is given, or else only a probe now and then.
  bool is_open(Time now) const { return has_access(now) && !judge_.is_holding(); }
  bool wants_probe(Time now) const;
  // Its own rate limit keeps its queue long, not anything that it shares with other projects.
  bool is_paced(Time now) const { return now < paced_until_; }
  std::size_t queued(core::Lane lane) const { return queues_[lane].size(); }
  double rate_limit() const { return limiter_.rate(); }

  void admit(http::Call call, std::size_t queue_limit, Time now, Outcomes& held);
  void put_back(http::Call call) { queues_[call.request.push->lane].push_front(std::move(call)); }
  void take(core::Lane lane, std::size_t most, Time now, std::vector<http::Call>& calls);
  void add_backlog(http::Source::Backlog& backlog, Time now);
  void hold_queue(const std::string& reason, Outcomes& held);

  std::vector<std::string> problems(Time now) const;

 private:
  bool has_access(Time now) const { return access_.endpoint && now < access_.expires; }
  bool is_denied(Time now) const { return !has_access(now) && !denial_.empty(); }

  Access access_;
  std::string denial_;  // why the last try for an access token failed
  std::string key_file_problem_;
  Judge judge_;
  RateLimiter limiter_;
  Time paced_until_ = kLongAgo;
  core::PerLane<std::deque<http::Call>> queues_;
  core::PerLane<Time> overflow_until_{kLongAgo, kLongAgo};
};

}  // namespace notify::sender::fcm
