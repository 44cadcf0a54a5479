#include "sender/heartbeat.h"

#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "sender/log.h"

namespace notify::sender {

using nlohmann::json;

std::string version_problem(const std::string& extension_version) {
  if (extension_version == NOTIFY_VERSION) return {};
  return "this sender is version " NOTIFY_VERSION " and the extension is " + extension_version +
         "; run the same release of both (ALTER EXTENSION notify_ext UPDATE)";
}

Heartbeat::Heartbeat(Database& database) : database_(database) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  name_ = std::string{host.data()} + ":" + std::to_string(getpid());
}

Settings Heartbeat::beat(std::size_t in_flight, const Stats& stats,
                         const std::vector<Problem>& problems) {
  json state{{"version", NOTIFY_VERSION},
             {"in_flight", in_flight},
             {"via_kafka", stats.via_kafka.load()},
             {"via_postgres", stats.via_postgres.load()},
             {"problems", json::array()}};
  for (const Problem& problem : problems) {
    state["problems"].push_back(
        {{"component", problem.component}, {"detail", log::one_line(problem.detail)}});
  }
  const std::vector<std::string> row = database_.query(
      "SELECT enabled, kafka_brokers, topic_prefix, lease_ms, version "
      "FROM notify_ext.heartbeat($1::text, $2::jsonb)",
      {name_, state.dump(-1, ' ', false, json::error_handler_t::replace)});
  if (row.empty()) throw DatabaseError(DatabaseError::Kind::kStatement, "heartbeat gave no row");
  return {row[0] == "t", log::one_line(row[1]), row[2], std::atoll(row[3].c_str()) * 1ms, row[4]};
}

void Heartbeat::sign_off() {
  database_.query("SELECT notify_ext.sign_off($1::text)", {name_});
}

}  // namespace notify::sender
