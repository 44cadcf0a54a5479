#include "sender/fcm/fcm_channel.h"

#include <strings.h>

#include <cmath>
#include <ctime>

#include "core/json_text.h"
#include "sender/fcm/payload.h"

namespace notify::sender::fcm {
namespace {

using core::Lane;

// The queue holds what was started in about this time: enough to last until the next claim returns.
constexpr double kQueueSeconds = 0.2;
constexpr double kShortestQueue = 256;
constexpr double kLongestQueue = 2400;
constexpr std::size_t kOverfullQueue = 2 * static_cast<std::size_t>(kLongestQueue);
constexpr double kOverfullSeconds = 3;
constexpr const char* kStopping = "not sent: the sender stopped";

}  // namespace

FcmChannel::FcmChannel(const Options& options, Listener listener) : listener_(std::move(listener)) {
  const std::string url = base_url(options);
  const http::Trust trust = http::Trust::from(options.ca_file);
  std::vector<std::unique_ptr<Credentials>> credentials = load_credentials(options);
  for (const auto& each : credentials) {
    projects_.emplace_back(each->project(), options.max_rate, Clock::now());
  }
  pool_.emplace(static_cast<Source&>(*this), trust);
  const std::scoped_lock lock{mutex_};
  for (auto& each : credentials) {
    keepers_.push_back(std::make_unique<TokenKeeper>(std::move(each), url, trust,
                                                     token_listener(keepers_.size())));
  }
}

// Keepers and pool call each other, so the keepers go first and out of the pool's sight.
FcmChannel::~FcmChannel() {
  std::unique_lock lock{mutex_};
  auto keepers = std::exchange(keepers_, {});
  lock.unlock();
  keepers.clear();
  pool_.reset();
}

TokenKeeper::Listener FcmChannel::token_listener(std::size_t project) {
  return {.on_access =
              [this, project](Access access) {
                const std::scoped_lock lock{mutex_};
                projects_[project].grant(std::move(access));
                wake_pool();
                listener_.on_room();
              },
          .on_failure =
              [this, project](std::string reason) {
                std::vector<Outcome> held;
                const std::scoped_lock lock{mutex_};
                projects_[project].deny(std::move(reason), Clock::now(), held);
                deliver(held);
              },
          .on_key_file =
              [this, project](std::string problem) {
                const std::scoped_lock lock{mutex_};
                projects_[project].set_key_file_problem(std::move(problem));
              }};
}

void FcmChannel::deliver(std::vector<Outcome>& outcomes) const {
  if (!outcomes.empty()) listener_.on_outcomes(outcomes);
}

Room FcmChannel::room() {
  const std::scoped_lock lock{mutex_};
  const Room room = room_at(Clock::now());
  room_is_awaited_ = room.bulk == 0;
  return room;
}

std::size_t FcmChannel::queue_target(Time now) {
  recent_starts_ *= std::exp(-in_seconds(now - std::exchange(faded_at_, now)) / kQueueSeconds);
  double one_second = 0;
  for (const Project& project : projects_) {
    if (project.is_open(now)) one_second += project.rate_limit();
  }
  const double wanted = std::clamp(recent_starts_, kShortestQueue, kLongestQueue);
  return static_cast<std::size_t>(std::max(2.0, std::min(wanted, one_second)));
}

Room FcmChannel::room_at(Time now) {
  const auto is_open = [now](const Project& project) { return project.is_open(now); };
  if (std::ranges::none_of(projects_, is_open)) {
    const bool probe =
        std::ranges::any_of(projects_, [now](const Project& p) { return p.wants_probe(now); });
    return probe ? Room{1, 1} : Room{};
  }
  // A queue behind one project's rate limit must not keep out the work of another.
  const bool all_paced = std::ranges::all_of(projects_, [&](const Project& project) {
    return !is_open(project) || project.is_paced(now);
  });
  core::PerLane<std::size_t> queued;
  for (const Project& project : projects_) {
    if (!is_open(project) || (project.is_paced(now) && !all_paced)) continue;
    for (const Lane lane : core::kLanes) queued[lane] += project.queued(lane);
  }
  // No room until half is free, so that claims come in large batches.
  const std::size_t target = queue_target(now);
  const auto free = [target](std::size_t used) {
    return static_cast<std::uint32_t>(used <= target / 2 ? target - used : 0);
  };
  const std::uint32_t total = free(queued.urgent);
  return {total, std::min(free(queued.urgent + queued.bulk), total * 3 / 4)};
}

void FcmChannel::wake_pool() {
  pool_->wake();  // NOLINT(bugprone-unchecked-optional-access): it is there for as long as we run
}

std::optional<std::size_t> FcmChannel::find_project(const std::string& id) const {
  if (id.empty()) return 0;
  for (std::size_t i = 0; i < projects_.size(); ++i) {
    if (strcasecmp(projects_[i].id().c_str(), id.c_str()) == 0) return i;
  }
  return std::nullopt;
}

void FcmChannel::send(const std::vector<Request>& requests) {
  std::vector<Outcome> held;
  {
    const std::scoped_lock lock{mutex_};
    const Time now = Clock::now();
    for (const Request& request : requests) {
      const std::string& id = request.target().project;
      const std::optional<std::size_t> index = find_project(id);
      if (giving_back_) {
        held.push_back({request, core::Verdict::kHeld, 0, kStopping});
      } else if (!index) {
        held.push_back({request, core::Verdict::kHeld, 0, "not sent: no key for the project"});
        unknown_project_.set("pushes for project " + core::json_string(id.substr(0, 60)) +
                                 " are held; pass its key with --credentials",
                             now);
      } else {
        Project& project = projects_[*index];
        // A lone project is held back by room() instead.
        const auto worth = static_cast<std::size_t>(project.rate_limit() * kOverfullSeconds);
        project.admit({request, nullptr, static_cast<std::uint16_t>(*index)},
                      projects_.size() == 1 ? SIZE_MAX : std::min(worth, kOverfullQueue), now,
                      held);
      }
    }
  }
  wake_pool();
  deliver(held);
}

void FcmChannel::give_back() {
  std::vector<Outcome> held;
  const std::scoped_lock lock{mutex_};
  giving_back_ = true;
  for (Project& project : projects_) project.hold_queue(kStopping, held);
  deliver(held);
}

std::vector<Problem> FcmChannel::problems() {
  const std::scoped_lock lock{mutex_};
  const Time now = Clock::now();
  std::vector<std::string> texts;
  for (const Project& project : projects_) {
    std::ranges::move(project.problems(now), std::back_inserter(texts));
  }
  unknown_project_.append_to(texts, now);
  std::vector<Problem> found;
  found.reserve(texts.size());
  for (std::string& text : texts) found.push_back({"fcm", std::move(text)});
  return found;
}

http::Source::Backlog FcmChannel::take(Room room, std::vector<http::Call>& calls) {
  const std::scoped_lock lock{mutex_};
  const Time now = Clock::now();
  if (room.total > 0) ++first_in_turn_;
  for (const Lane lane : core::kLanes) {
    const std::size_t most = lane == Lane::kUrgent ? room.total : room.bulk;
    for (std::size_t i = 0; i < projects_.size() && calls.size() < most; ++i) {
      projects_[(first_in_turn_ + i) % projects_.size()].take(lane, most - calls.size(), now,
                                                              calls);
    }
  }
  Backlog backlog;
  for (Project& project : projects_) project.add_backlog(backlog, now);
  queue_target(now);  // fades the count up to now
  recent_starts_ += static_cast<double>(calls.size());
  if (room_is_awaited_ && room_at(now).bulk > 0) {
    room_is_awaited_ = false;
    listener_.on_room();
  }
  return backlog;
}

void FcmChannel::write_body(const Request& request, std::string& body) {
  write_payload(*request.push, request.target(), std::time(nullptr), body);
}

// A request that FCM surely did not act on goes again at once, if that may help.
bool FcmChannel::try_again(http::Call& call, const Answer& answer) {
  Project& project = projects_[call.project];
  if (answer.meaning == Meaning::kBadAccessToken) {
    if (std::exchange(call.reauthorized, true)) return false;
    if (project.revoke(call.endpoint.get()) && !keepers_.empty()) keepers_[call.project]->refresh();
  } else if (answer.meaning != Meaning::kUnreachable || call.redials++ == http::Call::kMaxRedials) {
    return false;
  }
  if (giving_back_) return false;
  project.put_back(std::move(call));
  return true;
}

void FcmChannel::finish(std::vector<http::Exchange>& exchanges) {
  std::vector<Answer> answers;
  answers.reserve(exchanges.size());
  for (const http::Exchange& exchange : exchanges) answers.push_back(interpret(exchange.response));

  std::vector<Outcome> outcomes;
  outcomes.reserve(exchanges.size());
  std::vector<std::size_t> concluded;
  concluded.reserve(exchanges.size());
  {
    const std::scoped_lock lock{mutex_};
    const Time now = Clock::now();
    for (std::size_t i = 0; i < exchanges.size(); ++i) {
      http::Call& call = exchanges[i].call;
      if (try_again(call, answers[i])) continue;
      concluded.push_back(i);
      Project& project = projects_[call.project];
      const bool was_holding = project.judge().is_holding();
      project.judge().observe(answers[i], call.request.target().platform, exchanges[i].started,
                              now);
      if (!was_holding && project.judge().is_holding()) {
        project.hold_queue("held after " + answers[i].summary, outcomes);
      }
    }
    for (const std::size_t i : concluded) {
      const http::Call& call = exchanges[i].call;
      outcomes.push_back({call.request, projects_[call.project].judge().verdict(answers[i]),
                          answers[i].retry_after_ms, std::move(answers[i].summary)});
    }
  }
  if (concluded.size() < exchanges.size()) wake_pool();
  deliver(outcomes);
}

}  // namespace notify::sender::fcm
