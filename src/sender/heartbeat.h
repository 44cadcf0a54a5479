// Tells the database how this sender is, and learns the settings in return.
#pragma once

#include <string>
#include <vector>

#include "sender/channel.h"
#include "sender/clock.h"
#include "sender/database.h"
#include "sender/stats.h"

namespace notify::sender {

struct Settings {
  bool enabled = false;
  std::string kafka_brokers;
  std::string topic_prefix;
  Duration lease{};
  std::string version;
};

// Why this sender must not work with that extension; empty if it may.
std::string version_problem(const std::string& extension_version);

// Each call throws DatabaseError.
class Heartbeat {
 public:
  explicit Heartbeat(Database& database);

  const std::string& name() const { return name_; }
  Settings beat(std::size_t in_flight, const Stats& stats, const std::vector<Problem>& problems);
  void sign_off();

 private:
  Database& database_;
  std::string name_;
};

}  // namespace notify::sender
