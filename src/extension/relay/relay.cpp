#include "extension/relay/relay.h"

#include "extension/pg/transaction.h"
#include "extension/queue/transitions.h"
#include "extension/settings.h"

namespace notify::relay {
namespace {

using namespace std::chrono_literals;
using core::Lane;
using queue::Found;
using queue::Work;
namespace signals = queue::signals;

// The most rows of a lane that are PUBLISHED or about to be: half a second of the fastest sending.
constexpr std::int64_t kWindow = 16'384;
// The most of a lane in one transaction.
constexpr std::int64_t kBatch = 2048;
constexpr std::int64_t kSmallBatch = 384;
// A trickle is marked this late, by when senders have claimed most of it and it needs no mark.
constexpr auto kMarkInterval = 20ms;
constexpr std::size_t kTrickle = 256;
constexpr auto kIdleInterval = 1s;
constexpr auto kReconfigureInterval = 5s;
constexpr auto kLogInterval = 30s;

}  // namespace

core::Duration Relay::cycle() {
  if (Clock::now() >= configure_at_) configure();
  if (!producer_) return kIdleInterval;
  due_.listen();
  if (!is_trickle() || Clock::now() >= mark_at_) mark();
  const bool publishing = settings::enabled() && producer_->status().ok();
  const core::Duration idle = publishing ? publish() : kIdleInterval;
  return is_trickle() ? std::min<core::Duration>(idle, kMarkInterval) : idle;
}

bool Relay::is_trickle() const {
  return !unmarked_.empty() && unmarked_.size() < kTrickle;
}

int Relay::socket() const {
  return producer_ && !is_trickle() ? producer_->fd() : -1;
}

// In a transaction of its own, which commits at once: a sender may be asking for these rows.
void Relay::mark() {
  mark_at_ = Clock::now() + kMarkInterval;
  collect_reports();
  if (delivered_.empty()) return;
  pg::in_worker_transaction([&] {
    queue::Store store{pg::Wait::kNever};
    if (pg::is_installed()) mark_delivered(store);
  });
  for (const std::int64_t id : std::exchange(delivered_, {})) forget(id);
}

core::Duration Relay::publish() {
  bool installed = false;
  bool more = false;
  pg::in_worker_transaction([&] {
    installed = pg::is_installed();
    if (!installed) return;
    queue::Store store{pg::Wait::kNever};
    queue::Routing routing{store};
    if (due_.is_sweep_due()) count_published(store, routing);
    for (const Lane lane : core::kLanes) more |= publish_due(store, routing, lane);
  });
  if (more) return 0s;
  if (!installed || due_.next_due() == core::Instant::max()) return kIdleInterval;
  return std::clamp<core::Duration>(due_.next_due() - pg::clock_now(), 1ms, kIdleInterval);
}

void Relay::configure() {
  configure_at_ = Clock::time_point::max();
  try {
    kafka::Config wanted{settings::kafka_brokers(), settings::topic_prefix(), {}};
    if (!wanted.brokers.empty()) {
      wanted.properties = kafka::read_properties(settings::kafka_config_file());
    }
    config_error_.clear();
    if (producer_ && wanted == config_) return;
    close();
    config_ = std::move(wanted);
    if (config_.brokers.empty()) return;
    if (const auto warning = kafka::version_warning(config_.properties); !warning.empty()) {
      pg::report(WARNING, "notify_ext: " + warning);
    }
    producer_ = std::make_unique<kafka::Producer>(config_);
  } catch (const kafka::Error& error) {
    if (std::exchange(config_error_, error.what()) != error.what()) {
      pg::report(WARNING, "notify_ext: " + config_error_);
    }
    configure_at_ = Clock::now() + kReconfigureInterval;
  }
}

void Relay::close() {
  producer_.reset();
  unmarked_.clear();
  unmarked_count_ = {};
  delivered_.clear();
  delivery_error_.clear();
  due_.rewind_to(core::Instant::min());
}

std::string Relay::kafka_problem() const {
  if (!config_error_.empty() || !producer_) return config_error_;
  const kafka::Status status = producer_->status();
  if (!status.known) return "not yet connected";
  return status.problem.empty() ? delivery_error_ : status.problem;
}

void Relay::collect_reports() {
  const kafka::Producer::Events events = producer_->poll();
  for (const kafka::LogLine& line : events.logs) {
    // An outage repeats its complaints many times a second.
    if (line.warning && Clock::now() < next_log_at_) continue;
    if (line.warning) next_log_at_ = Clock::now() + kLogInterval;
    pg::report(LOG, "notify_ext: Kafka: " + line.text);
  }
  for (const auto& [id, ok] : events.deliveries) {
    // A failed one is still PENDING, and the next sweep brings it round again.
    ok ? delivered_.push_back(id) : forget(id);
  }
  if (!events.deliveries.empty()) delivery_error_ = events.last_error;
  if (const std::string fatal = producer_->fatal_error(); !fatal.empty()) {
    close();
    reconfigure();
    throw pg::Error(ERRCODE_CONNECTION_FAILURE, "the Kafka producer is being replaced: " + fatal);
  }
}

void Relay::forget(std::int64_t id) {
  if (const auto hint = unmarked_.extract(id)) --unmarked_count_[hint.mapped().lane];
}

void Relay::mark_delivered(queue::Store& store) {
  queue::Transitions transitions{store};
  std::ranges::sort(delivered_);  // reports come by partition; rows lie by id
  for (const std::int64_t id : delivered_) {
    const auto hint = unmarked_.find(id);
    auto work = store.work.find(id);
    if (hint == unmarked_.end() || !work || work->state != queue::State::kPending) continue;
    if (work->version == hint->second.version) {
      transitions.publish(*work);  // fails only if a claim or a cancel has the row
    } else {
      due_.rewind_to(work->due_at);  // it came back while the scan was told to pass it over
    }
  }
  transitions.flush();
}

void Relay::count_published(queue::Store& store, queue::Routing& routing) {
  core::PerLane<std::int64_t> counts;
  due_.sweep(store, [&](const Work& work) {
    if (work.state == queue::State::kPublished) ++counts[routing.lane(stream_of(work))];
  });
  for (const Lane lane : core::kLanes) signals::set_published(lane, counts[lane]);
}

// Returns whether to come back at once.
bool Relay::publish_due(queue::Store& store, queue::Routing& routing, Lane lane) {
  struct Due {
    std::int64_t id;
    std::int32_t user_hash, version;
    core::Instant at;
  };
  const std::int64_t batch = lane == Lane::kBulk && urgency_.holds() ? kSmallBatch : kBatch;
  const std::int64_t free = kWindow - signals::published(lane) - unmarked_count_[lane];
  std::vector<Due> rows;
  const bool left = due_.walk(store, routing, lane, store.now(), [&](const Found<Work>& work) {
    if (unmarked_.contains(work.id)) return true;
    if (std::ssize(rows) >= std::min(free, batch)) return false;
    rows.push_back({work.id, work.user_hash, work.version, work.due_at});
    return true;
  });
  if (lane == Lane::kUrgent && !rows.empty()) urgency_.note();

  // After the scan and all at once, or they would reach the broker as hundreds of small requests.
  bool refused = false;
  for (const Due& row : rows) {
    refused = refused || !producer_->produce(lane, row.user_hash, row.id);
    if (refused) {
      due_.rewind_to(row.at);
    } else {
      unmarked_[row.id] = {lane, row.version};
      ++unmarked_count_[lane];
    }
  }
  if (!left || refused) return false;
  if (free > batch) return true;
  signals::wake_relay_below(lane, kWindow - batch - unmarked_count_[lane]);
  return false;
}

}  // namespace notify::relay
