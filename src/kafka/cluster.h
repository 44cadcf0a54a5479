// Blocking questions to the cluster. Each takes a few seconds at most.
#pragma once

#include <librdkafka/rdkafka.h>

#include <string>

namespace notify::kafka {

inline constexpr int kPartitions = 6;  // of a topic that we create

struct TopicState {
  bool reachable = false;
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
};

TopicState look_up_topic(rd_kafka_t* handle, rd_kafka_topic_t* topic);

// Returns why the topic could not be created; empty if it now exists.
std::string create_topic(rd_kafka_t* handle, const std::string& name);

}  // namespace notify::kafka
