#include "sender/sender.h"

#include "sender/fcm/fcm_channel.h"

namespace notify::sender {
namespace {

constexpr Duration kBeatInterval = 2s;
constexpr Duration kLookInterval = 250ms;  // for a change in the problems
constexpr Duration kSendingGrace = 3s;     // at a stop, for requests that have not started

void log_changes(const std::vector<Problem>& before, const std::vector<Problem>& now) {
  thread_local log::Throttle throttle;
  for (const Problem& problem : now) {
    if (std::ranges::count(before, problem) == 0 && throttle.allows()) {
      log::warn(problem.component + ": " + problem.detail);
    }
  }
  if (!before.empty() && now.empty()) log::info("no problem remains");
}

}  // namespace

Sender::Sender(Options options)
    : options_(std::move(options)),
      kafka_properties_(kafka::read_properties(options_.kafka_config)),
      database_(options_.database),
      settler_(options_.database, ledger_, stats_),
      channel_(std::make_unique<fcm::FcmChannel>(
          options_.fcm,
          Channel::Listener{[this](std::vector<Outcome>& outcomes) { settler_.record(outcomes); },
                            [this] { claim_bell_.ring(); }})),
      claimer_(options_.database, hints_, *channel_, ledger_, stats_, claim_bell_),
      monitor_(options_.listen, stats_, [this] { return snapshot(); }) {
  try {
    database_.connect();
  } catch (const DatabaseError& error) {
    if (error.kind == DatabaseError::Kind::kRefused) throw;
  }
  log::info("notify-sender " NOTIFY_VERSION " started as " + heartbeat_.name());
  if (!monitor_.url().empty()) log::info("metrics and health at " + monitor_.url());
  supervisor_ = std::jthread{[this](const std::stop_token& stop) { supervise(stop); }};
}

void Sender::drain() {
  const Time started = Clock::now();
  claimer_.stop();
  while (!claimer_.stopped()) std::this_thread::sleep_for(5ms);
  hints_.stop();
  while (pushes_held() > 0) {
    if (Clock::now() - started > kSendingGrace) channel_->give_back();
    std::this_thread::sleep_for(5ms);
  }
}

void Sender::supervise(const std::stop_token& stop) {
  std::vector<Problem> reported;
  Time last_beat = kLongAgo;
  while (!stop.stop_requested()) {
    std::vector<Problem> current = problems();
    if (current != reported || Clock::now() - last_beat >= (in_step_ ? kBeatInterval : 500ms)) {
      log_changes(reported, current);
      reported = std::move(current);
      last_beat = Clock::now();
      beat(reported);
    }
    pause_for(kLookInterval, stop);
  }
  try {
    if (announced_) heartbeat_.sign_off();
  } catch (const DatabaseError& error) {
    log::warn(std::string{"could not sign off: "} + error.what());
  }
}

std::vector<Problem> Sender::problems() {
  std::vector<Problem> found = channel_->problems();
  if (std::optional<Problem> kafka = hints_.problem()) found.push_back(std::move(*kafka));
  return found;
}

void Sender::beat(const std::vector<Problem>& problems) {
  try {
    const Settings settings = heartbeat_.beat(ledger_.size().unanswered_requests, stats_, problems);
    announced_ = true;
    const std::string mismatch = version_problem(settings.version);
    set_database_problem(mismatch);
    if (mismatch.empty()) {
      apply(settings);
    } else {
      claimer_.set_mode(Claimer::Mode::kOff);
    }
  } catch (const DatabaseError& error) {
    if (error.kind == DatabaseError::Kind::kLocked) return;
    ++stats_.database_errors;
    set_database_problem(error.what());
  }
}

void Sender::apply(const Settings& settings) {
  reread_kafka_properties();
  settler_.set_lease(settings.lease);
  hints_.follow(
      kafka_config(options_, settings.kafka_brokers, settings.topic_prefix, kafka_properties_));
  claimer_.set_mode(settings.kafka_brokers.empty() ? Claimer::Mode::kNoBroker
                                                   : Claimer::Mode::kKafka);
  if (settings.enabled) {
    gate_trouble_.clear("notify_ext.enabled is on");
  } else {
    gate_trouble_.report("notify_ext.enabled is off, so nothing is sent");
  }
}

void Sender::reread_kafka_properties() {
  try {
    kafka_properties_ = kafka::read_properties(options_.kafka_config);
    properties_trouble_.clear("the Kafka config file is in order again");
  } catch (const kafka::Error& error) {
    properties_trouble_.report(std::string{error.what()} + "; keeping the earlier properties");
  }
}

void Sender::set_database_problem(const std::string& detail) {
  in_step_ = detail.empty();
  if (in_step_) {
    database_trouble_.clear("the database is ready");
  } else {
    database_trouble_.report("waiting: " + detail);
  }
  const std::scoped_lock lock{mutex_};
  database_problem_ = detail;
}

Snapshot Sender::snapshot() {
  Snapshot now{problems(), ledger_.size(), hints_.size()};
  const std::scoped_lock lock{mutex_};
  if (!database_problem_.empty()) now.problems.push_back({"database", database_problem_});
  return now;
}

}  // namespace notify::sender
