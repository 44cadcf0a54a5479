#include "kafka/consumer.h"

#include "kafka/hint.h"
#include "kafka/owned.h"

namespace notify::kafka {
namespace {

Client::Role consumer_role(const Config& config) {
  return {.type = RD_KAFKA_CONSUMER,
          .defaults = {{"session.timeout.ms", "10000"},
                       {"heartbeat.interval.ms", "1000"},  // how soon a rebalance is noticed
                       {"auto.commit.interval.ms", "1000"},
                       {"socket.timeout.ms", "10000"},
                       {"topic.metadata.refresh.interval.ms", "2000"},
                       {"metadata.max.age.ms", "60000"},
                       {"fetch.error.backoff.ms", "100"},
                       {"max.partition.fetch.bytes", "131072"}},
          .fixed = {{"group.id", group_name(config.topic_prefix)},
                    {"enable.auto.commit", "true"},
                    {"enable.auto.offset.store", "false"},
                    {"enable.partition.eof", "false"},
                    {"auto.offset.reset", "earliest"}},
          .close_wait = std::chrono::seconds{2}};
}

}  // namespace

Consumer::Consumer(const Config& config) : client_(config, consumer_role(config)) {}

void Consumer::join_group() {
  const PartitionList topics{rd_kafka_topic_partition_list_new(2)};
  for (const core::Lane lane : core::kLanes) {
    rd_kafka_topic_partition_list_add(topics.get(), name_of(lane), RD_KAFKA_PARTITION_UA);
  }
  const rd_kafka_resp_err_t error = rd_kafka_subscribe(client_.handle(), topics.get());
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw Error(std::string{"cannot subscribe: "} + rd_kafka_err2str(error));
  }
}

Consumer::Events Consumer::poll() {
  Events events;
  const std::string_view bulk_topic = name_of(core::Lane::kBulk);
  client_.drain(events.logs, [&](rd_kafka_event_t* event) {
    const rd_kafka_message_t* message = rd_kafka_event_message_next(event);
    if (message == nullptr || message->err != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    const auto id = parse_hint({static_cast<const char*>(message->payload), message->len});
    if (!id) {
      ++events.garbled;
      return;
    }
    auto& hints =
        rd_kafka_topic_name(message->rkt) == bulk_topic ? events.hints.bulk : events.hints.urgent;
    hints.push_back({*id, message->offset, message->partition});
  });
  return events;
}

void Consumer::store(core::Lane lane, const Progress& progress) {
  if (progress.empty()) return;
  const PartitionList offsets{rd_kafka_topic_partition_list_new(static_cast<int>(progress.size()))};
  for (const auto& [partition, offset] : progress) {
    rd_kafka_topic_partition_list_add(offsets.get(), name_of(lane), partition)->offset = offset + 1;
  }
  // Fails for a partition that has moved on. Its new owner reads those hints again, to no effect.
  rd_kafka_offsets_store(client_.handle(), offsets.get());
}

}  // namespace notify::kafka
