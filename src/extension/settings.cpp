#include "extension/settings.h"

#include <climits>

#include "core/names.h"
#include "kafka/hint.h"

namespace notify::settings {
namespace {

constexpr int kDayMs = 24 * 60 * 60 * 1000;
constexpr int kDayMinutes = 24 * 60;

// Postgres owns the strings.
struct {
  bool preloaded;
  char* database;
  bool enabled;
  char* kafka_brokers;
  char* kafka_config_file;
  char* topic_prefix;
  char* time_zone;
  int daily_cap;
  int weekly_cap;
  int retry_base_ms;
  int max_retries;
  int lease_ms;
  int device_max_age_minutes;
} values;

std::string trimmed(const char* value) {
  return std::string{core::trim(value != nullptr ? value : "")};
}

bool check_time_zone(char** value, void**, GucSource) {
  const bool valid = pg::entry([&] { return pg::Zone::find(*value).has_value(); });
  if (!valid) GUC_check_errhint("Use an IANA name, such as Asia/Seoul.");
  return valid;
}

bool check_topic_prefix(char** value, void**, GucSource) {
  const bool valid = pg::entry([&] { return kafka::is_valid_prefix(trimmed(*value)); });
  if (!valid) GUC_check_errhint("Use up to 200 letters, digits, dots, hyphens and underscores.");
  return valid;
}

void define_text(const char* name, const char* help, char** value, const char* initial,
                 GucStringCheckHook check = nullptr) {
  DefineCustomStringVariable(name, help, nullptr, value, initial, PGC_SIGHUP, 0, check, nullptr,
                             nullptr);
}

void define_number(const char* name, const char* help, int* value, int initial, int least, int most,
                   int unit = 0) {
  DefineCustomIntVariable(name, help, nullptr, value, initial, least, most, PGC_SIGHUP, unit,
                          nullptr, nullptr, nullptr);
}

}  // namespace

void define() {
  values.preloaded = process_shared_preload_libraries_in_progress;
  // Defining a start-up setting at any later time is fatal.
  DefineCustomStringVariable(
      "notify_ext.database", "The database that the worker serves.", nullptr, &values.database,
      "postgres", values.preloaded ? PGC_POSTMASTER : PGC_SIGHUP, 0, nullptr, nullptr, nullptr);
  // Off, so that a copy of production does not push to real phones.
  DefineCustomBoolVariable("notify_ext.enabled", "Whether notifications are delivered.", nullptr,
                           &values.enabled, false, PGC_SIGHUP, 0, nullptr, nullptr, nullptr);
  define_text("notify_ext.kafka_brokers", "Kafka brokers, as host:port,host:port. Empty: none.",
              &values.kafka_brokers, "");
  define_text("notify_ext.kafka_config_file", "A file of librdkafka properties for the worker.",
              &values.kafka_config_file, "");
  define_text("notify_ext.topic_prefix", "Goes before the topic and consumer group names.",
              &values.topic_prefix, "", check_topic_prefix);
  define_text("notify_ext.time_zone", "The time zone of users who have none of their own.",
              &values.time_zone, "UTC", check_time_zone);
  define_number("notify_ext.daily_cap", "A user's most notifications a day. 0: no limit.",
                &values.daily_cap, 0, 0, INT_MAX);
  define_number("notify_ext.weekly_cap", "A user's most notifications an ISO week. 0: no limit.",
                &values.weekly_cap, 0, 0, INT_MAX);
  // Google asks for 10 seconds or more.
  define_number("notify_ext.retry_base", "The wait before a first retry; later ones double.",
                &values.retry_base_ms, 10'000, 1, kDayMs, GUC_UNIT_MS);
  define_number("notify_ext.max_retries", "Retries before a notification is DEAD.",
                &values.max_retries, 8, 0, 1000);
  define_number("notify_ext.lease", "After this, a silent sender's notifications go to another.",
                &values.lease_ms, 60'000, 1000, kDayMs, GUC_UNIT_MS);
  define_number("notify_ext.device_max_age",
                "A device that is not registered again within this is removed. 0: never.",
                &values.device_max_age_minutes, 60 * kDayMinutes, 0, 36'500 * kDayMinutes,
                GUC_UNIT_MIN);
  MarkGUCPrefixReserved("notify_ext");
}

bool is_preloaded() {
  return values.preloaded;
}

std::string database() {
  return values.database;
}

bool enabled() {
  return values.enabled;
}

std::string kafka_brokers() {
  return trimmed(values.kafka_brokers);
}

std::string kafka_config_file() {
  return trimmed(values.kafka_config_file);
}

std::string topic_prefix() {
  return trimmed(values.topic_prefix);
}

pg::Zone time_zone() {
  return pg::Zone{values.time_zone};
}

int daily_cap() {
  return values.daily_cap;
}

int weekly_cap() {
  return values.weekly_cap;
}

core::RetryPolicy retry_policy() {
  return {std::chrono::milliseconds{values.retry_base_ms}, values.max_retries};
}

core::Duration lease() {
  return std::chrono::milliseconds{values.lease_ms};
}

core::Duration device_max_age() {
  return std::chrono::minutes{values.device_max_age_minutes};
}

bool is_served_here() {
  // A database cannot be renamed while we are connected to it.
  static const bool served =
      values.preloaded && database() == pg::call([] { return get_database_name(MyDatabaseId); });
  return served;
}

bool is_relayed_here() {
  return !kafka_brokers().empty() && is_served_here();
}

}  // namespace notify::settings
