#include "sender/fcm/project.h"

namespace notify::sender::fcm {
namespace {

constexpr const char* kNoAccess = "not sent: no access token";
constexpr Duration kLongestOverflowWait = 10min;

}  // namespace

Project::Project(std::string id, std::optional<unsigned> max_rate, Time now)
    : access_{std::move(id), nullptr, kLongAgo}, limiter_(max_rate, now) {}

void Project::grant(Access access) {
  access_ = std::move(access);
  denial_.clear();
}

void Project::deny(std::string reason, Time now, Outcomes& held) {
  denial_ = std::move(reason);
  if (!has_access(now)) hold_queue(kNoAccess, held);
}

bool Project::revoke(const http::Endpoint* endpoint) {
  if (access_.endpoint.get() != endpoint) return false;
  access_.endpoint.reset();
  return true;
}

bool Project::wants_probe(Time now) const {
  return has_access(now) && judge_.is_holding() && judge_.is_probe_due(now);
}

void Project::admit(http::Call call, std::size_t queue_limit, Time now, Outcomes& held) {
  const core::Lane lane = call.request.push->lane;
  if (is_denied(now)) {
    held.push_back({call.request, core::Verdict::kHeld, 0, kNoAccess});
  } else if (judge_.is_holding() && !judge_.is_probe_due(now)) {
    held.push_back({call.request, core::Verdict::kHeld, 0, "held after " + judge_.last_failure()});
  } else if (queued(lane) >= queue_limit) {
    // Each comes back when its turn would have come, and not all at once.
    Time& turn = overflow_until_[lane];
    turn =
        std::min(std::max(turn, now) + from_seconds(1 / rate_limit()), now + kLongestOverflowWait);
    held.push_back({call.request, core::Verdict::kHeld, (turn - now) / 1ms,
                    "not sent: over the project's rate"});
  } else {
    if (judge_.is_holding()) judge_.note_probe(now);
    queues_[lane].push_back(std::move(call));
  }
}

void Project::take(core::Lane lane, std::size_t most, Time now, std::vector<http::Call>& calls) {
  std::deque<http::Call>& queue = queues_[lane];
  if (queue.empty() || !has_access(now)) return;
  const std::size_t count = std::min({most, queue.size(), limiter_.available(now)});
  limiter_.spend(count);
  for (std::size_t i = 0; i < count; ++i) {
    calls.emplace_back(std::move(queue.front())).endpoint = access_.endpoint;
    queue.pop_front();
  }
}

void Project::add_backlog(http::Source::Backlog& backlog, Time now) {
  const std::size_t waiting = queues_.urgent.size() + queues_.bulk.size();
  if (waiting == 0 || !has_access(now)) return;
  const std::size_t allowed = limiter_.available(now);
  backlog.ready += std::min(waiting, allowed);
  if (allowed == 0) {
    backlog.next = std::min(backlog.next, limiter_.refill_at());
    paced_until_ = limiter_.refill_at() + 100ms;
  }
}

void Project::hold_queue(const std::string& reason, Outcomes& held) {
  for (const core::Lane lane : core::kLanes) {
    for (const http::Call& call : std::exchange(queues_[lane], {})) {
      held.push_back({call.request, core::Verdict::kHeld, 0, reason});
    }
  }
}

std::vector<std::string> Project::problems(Time now) const {
  std::vector<std::string> texts = judge_.problems(now);
  if (!denial_.empty()) {
    texts.push_back((has_access(now) ? "cannot renew the access token: "
                                     : "holding the backlog, as there is no access token: ") +
                    denial_);
  }
  if (!key_file_problem_.empty()) texts.push_back("using the earlier key, as " + key_file_problem_);
  for (std::string& text : texts) text.insert(0, id().empty() ? "" : "project " + id() + ": ");
  return texts;
}

}  // namespace notify::sender::fcm
