#include "kafka/producer.h"

#include "kafka/hint.h"

namespace notify::kafka {
namespace {

static_assert(sizeof(void*) == sizeof(std::int64_t), "the id travels as the opaque pointer");

Client::Role producer_role() {
  return {.type = RD_KAFKA_PRODUCER,
          // A lone message leaves at once; a burst gathers behind the few requests in flight.
          .defaults = {{"linger.ms", "0"},
                       {"max.in.flight", "2"},
                       {"partitioner", "murmur2_random"},
                       {"socket.timeout.ms", "10000"},
                       {"request.timeout.ms", "5000"}},
          .fixed = {{"message.timeout.ms", "10000"},
                    {"queue.buffering.max.messages", std::to_string(Producer::kMaxUnreported)},
                    {"delivery.report.only.error", "false"}},
          .close_wait = std::chrono::milliseconds{500}};
}

}  // namespace

Producer::Producer(const Config& config) : client_(config, producer_role()) {}

bool Producer::produce(core::Lane lane, std::int32_t user_hash, std::int64_t id) {
  const std::string key = hint_key(user_hash);
  std::string value = hint_value(id);
  return rd_kafka_produce(client_.topic(lane), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                          value.data(), value.size(), key.data(), key.size(),
                          reinterpret_cast<void*>(id)) == 0;
}

Producer::Events Producer::poll() {
  Events events;
  client_.drain(events.logs, [&events](rd_kafka_event_t* event) {
    while (const rd_kafka_message_t* message = rd_kafka_event_message_next(event)) {
      const bool ok = message->err == RD_KAFKA_RESP_ERR_NO_ERROR;
      events.deliveries.push_back({reinterpret_cast<std::int64_t>(message->_private), ok});
      if (!ok) events.last_error = rd_kafka_err2str(message->err);
    }
  });
  return events;
}

}  // namespace notify::kafka
