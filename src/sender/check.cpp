#include "sender/check.h"

#include <cstdio>
#include <thread>

#include "kafka/consumer.h"
#include "sender/fcm/credentials.h"
#include "sender/heartbeat.h"

namespace notify::sender {
namespace {

// Runs a step that returns what it found or throws, and prints its line.
bool step(const char* name, const std::function<std::string()>& body) {
  bool ok = true;
  std::string detail;
  try {
    detail = body();
  } catch (const std::exception& error) {
    ok = false;
    detail = error.what();
  }
  std::printf("%-4s  %-11s  %s\n", ok ? "ok" : "FAIL", name, log::one_line(detail).c_str());
  std::fflush(stdout);
  return ok;
}

void require(bool passed, const std::string& earlier_step) {
  if (!passed) throw std::runtime_error("not checked, as " + earlier_step + " failed");
}

// Rolled back, so that notify_health never counts this run as a sender.
Settings try_rights(Database& database) {
  database.query("BEGIN");
  Settings settings = Heartbeat{database}.beat(0, {}, {});
  database.query("ROLLBACK");
  const std::string denied =
      database
          .query(
              "SELECT pg_catalog.string_agg(f, ', ') FROM pg_catalog.unnest(ARRAY["
              "'notify_ext.claim(bytea)', 'notify_ext.settle(bytea)', 'notify_ext.sign_off(text)'"
              "]) f WHERE NOT pg_catalog.has_function_privilege(f, 'EXECUTE')")
          .at(0);
  if (!denied.empty()) {
    throw std::runtime_error("may not call " + denied + "; GRANT notify_sender to this role");
  }
  return settings;
}

std::string try_kafka(const kafka::Config& config) {
  if (config.brokers.empty()) return "no broker is configured; rows come straight from PostgreSQL";
  kafka::Consumer consumer{config};  // stays out of the group, so as to disturb no sender
  while (!consumer.status().known) {
    consumer.poll();
    std::this_thread::sleep_for(10ms);
  }
  if (!consumer.status().ok()) throw std::runtime_error(consumer.status().problem);
  return "both topics are at " + config.brokers;
}

bool check_credentials(const fcm::Options& options) {
  http::Trust trust;
  std::vector<std::unique_ptr<fcm::Credentials>> all;
  try {
    fcm::base_url(options);
    trust = http::Trust::from(options.ca_file);
    all = fcm::load_credentials(options);
  } catch (const std::exception&) {
    return step("credentials", []() -> std::string { throw; });
  }
  bool ok = true;
  for (const auto& credentials : all) {
    ok &= step("credentials", [&] {
      return "got an access token for project " + credentials->fetch(trust, {}).project;
    });
  }
  return ok;
}

}  // namespace

bool run_check(const Options& options) {
  std::optional<Database> database;
  Settings settings;
  const bool connected = step("database", [&] {
    const auto row = database.emplace(options.database).query("SELECT current_database(), user");
    return "connected to " + row.at(0) + " as " + row.at(1);
  });
  const bool allowed = step("rights", [&] {
    require(connected, "database");
    settings = try_rights(database.value());
    return "may claim and settle";
  });
  bool ok = step("version", [&] {
    require(allowed, "rights");
    const std::string mismatch = version_problem(settings.version);
    if (!mismatch.empty()) throw std::runtime_error(mismatch);
    return "sender and extension are " + settings.version +
           (settings.enabled ? "" : "; notify_ext.enabled is off, so nothing is sent yet");
  });
  ok &= step("kafka", [&] {
    kafka::Properties properties = kafka::read_properties(options.kafka_config);
    require(allowed, "rights");
    return try_kafka(kafka_config(options, settings.kafka_brokers, settings.topic_prefix,
                                  std::move(properties)));
  });
  return check_credentials(options.fcm) && ok;
}

}  // namespace notify::sender
