// The command line and its environment variables.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "kafka/config.h"
#include "sender/fcm/options.h"
#include "sender/log.h"

namespace notify::sender {

struct Options {
  std::string database;
  fcm::Options fcm;
  std::string kafka_brokers;
  std::string kafka_config;
  std::string listen;  // empty: the first free port of the default range
  log::Format log_format = log::Format::kText;
  bool check = false;
};

// The options, or the text that --help or --version asks for. Throws std::invalid_argument.
std::variant<Options, std::string> parse_options(int argc, const char* const* argv);

// The database says whether there is a broker; --kafka-brokers only says where we find it.
kafka::Config kafka_config(const Options& options, const std::string& brokers,
                           const std::string& topic_prefix, kafka::Properties properties);

}  // namespace notify::sender
