#include "kafka/cluster.h"

#include "kafka/owned.h"

namespace notify::kafka {
namespace {

constexpr int kTimeoutMs = 4000;
constexpr int kBrokersDefault = -1;

}  // namespace

TopicState look_up_topic(rd_kafka_t* handle, rd_kafka_topic_t* topic) {
  const rd_kafka_metadata_t* reply = nullptr;
  const rd_kafka_resp_err_t error = rd_kafka_metadata(handle, 0, topic, &reply, kTimeoutMs);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return {false, error};
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata{reply};
  return {true, metadata->topic_cnt == 1 ? metadata->topics[0].err
                                         : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
}

std::string create_topic(rd_kafka_t* handle, const std::string& name) {
  char message[256] = "";
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic{
      rd_kafka_NewTopic_new(name.c_str(), kPartitions, kBrokersDefault, message, sizeof message)};
  if (!topic) return message;
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options{
      rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_CREATETOPICS)};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kTimeoutMs, message, sizeof message);
  rd_kafka_AdminOptions_set_operation_timeout(options.get(), kTimeoutMs, message, sizeof message);

  const Queue replies{rd_kafka_queue_new(handle)};
  rd_kafka_NewTopic_t* topics[] = {topic.get()};
  rd_kafka_CreateTopics(handle, topics, 1, options.get(), replies.get());
  const Event reply{rd_kafka_queue_poll(replies.get(), 2 * kTimeoutMs)};
  if (!reply) return "no answer";
  if (rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return rd_kafka_event_error_string(reply.get());
  }
  std::size_t count = 0;
  const rd_kafka_topic_result_t** results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  if (count != 1) return "no answer";
  const rd_kafka_resp_err_t error = rd_kafka_topic_result_error(results[0]);
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR || error == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    return {};
  }
  const char* detail = rd_kafka_topic_result_error_string(results[0]);
  return detail != nullptr ? detail : rd_kafka_err2str(error);
}

}  // namespace notify::kafka
