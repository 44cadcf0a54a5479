#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/request_log.h"
#include "emulator/rules.h"

namespace notify::emulator {

struct Options {
  std::string dir = "fcm-emulator";
  std::vector<std::string> projects{"demo-project"};
  std::string listen = "127.0.0.1";
  std::string hostname = "127.0.0.1";
  uint16_t port = 8443;
  uint16_t control_port = 0;
  LogFormat log = LogFormat::kText;
  std::string log_file;
  uint32_t latency_ms = 0;
  uint32_t token_lifetime = 3599;
  std::vector<Rule> rules;
};

// Serves until SIGTERM or SIGINT. Throws if it cannot start, or cannot write its log.
void run(const Options& options);

}  // namespace notify::emulator
