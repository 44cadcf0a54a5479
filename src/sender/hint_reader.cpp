#include "sender/hint_reader.h"

#include <poll.h>

#include "kafka/hint.h"

namespace notify::sender {
namespace {

constexpr Duration kRebuildInterval = 2s;
constexpr int kIdleMs = 1000;  // polling keeps us in the group

}  // namespace

HintReader::HintReader(Stats& stats, Bell& on_hints)
    : stats_(stats),
      on_hints_(on_hints),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void HintReader::follow(const kafka::Config& config) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(wanted_, config) != config) wake_.ring();
}

core::PerLane<Time> HintReader::ready_at() const {
  const std::scoped_lock lock{mutex_};
  return {queues_.urgent.ready_at(), queues_.bulk.ready_at()};
}

core::PerLane<std::size_t> HintReader::size() const {
  const std::scoped_lock lock{mutex_};
  return {queues_.urgent.size(), queues_.bulk.size()};
}

core::PerLane<protocol::Ids> HintReader::offer(core::PerLane<std::size_t> most) {
  const Time now = Clock::now();
  const std::scoped_lock lock{mutex_};
  return {queues_.urgent.offer(most.urgent, now), queues_.bulk.offer(most.bulk, now)};
}

void HintReader::resolve(const protocol::ClaimReply& reply) {
  const Time now = Clock::now();
  const std::scoped_lock lock{mutex_};
  for (const core::Lane lane : core::kLanes) {
    const kafka::Progress progress =
        queues_[lane].resolve(reply.hints_used[lane], reply.busy[lane], now);
    if (consumer_) consumer_->store(lane, progress);
  }
}

std::optional<Problem> HintReader::problem() const {
  const std::scoped_lock lock{mutex_};
  const std::string detail = consumer_ ? consumer_->status().problem : failure_;
  if (detail.empty()) return std::nullopt;
  return Problem{"kafka", detail};
}

void HintReader::run(const std::stop_token& stop) {
  const std::stop_callback on_stop{stop, [this] { wake_.ring(); }};
  kafka::Config current;
  Time built = kLongAgo;
  while (!stop.stop_requested()) {
    std::unique_lock lock{mutex_};
    const std::optional<kafka::Config> changed =
        wanted_ != current ? std::optional{wanted_} : std::nullopt;
    lock.unlock();
    const bool broken = consumer_ ? !consumer_->fatal_error().empty() : !current.brokers.empty();
    if (changed || (broken && Clock::now() - built > kRebuildInterval)) {
      current = changed.value_or(current);
      replace_consumer(current);
      built = Clock::now();
    }
    pollfd fds[] = {{wake_.fd(), POLLIN, 0}, {consumer_ ? consumer_->fd() : -1, POLLIN, 0}};
    poll(fds, 2, kIdleMs);
    if (fds[0].revents != 0) wake_.clear();
    if (consumer_) read();
  }
  replace_consumer({});
}

void HintReader::replace_consumer(const kafka::Config& config) {
  std::unique_ptr<kafka::Consumer> consumer;
  {
    const std::scoped_lock lock{mutex_};
    consumer.swap(consumer_);
    queues_ = {};  // their offsets mean nothing to another consumer
  }
  consumer.reset();
  std::string failure;
  if (!config.brokers.empty()) {
    try {
      consumer = std::make_unique<kafka::Consumer>(config);
      consumer->join_group();
      log::info("reading Kafka at " + config.brokers + " in group " +
                kafka::group_name(config.topic_prefix));
    } catch (const kafka::Error& error) {
      consumer.reset();
      failure = error.what();
    }
  }
  const std::scoped_lock lock{mutex_};
  consumer_ = std::move(consumer);
  failure_ = std::move(failure);
}

void HintReader::read() {
  const kafka::Consumer::Events events = consumer_->poll();
  for (const kafka::LogLine& line : events.logs) {
    if (!line.warning) {
      log::info("librdkafka: " + line.text);
    } else if (kafka_log_.allows()) {
      log::warn("librdkafka: " + line.text);
    }
  }
  stats_.garbled_hints += events.garbled;
  if (events.garbled > 0 && hint_log_.allows()) {
    log::warn("dropped " + std::to_string(events.garbled) +
              " garbled Kafka message(s); only the relay should write to these topics");
  }
  if (events.hints.urgent.empty() && events.hints.bulk.empty()) return;
  {
    const std::scoped_lock lock{mutex_};
    for (const core::Lane lane : core::kLanes) {
      stats_.dropped_hints += queues_[lane].add(events.hints[lane]);
    }
  }
  on_hints_.ring();
}

}  // namespace notify::sender
