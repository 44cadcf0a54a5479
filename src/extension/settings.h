// The notify_ext.* settings.
#pragma once

#include <string>

#include "core/backoff.h"
#include "extension/pg/zone.h"

namespace notify::settings {

void define();

bool is_preloaded();
std::string database();
bool enabled();
std::string kafka_brokers();
std::string kafka_config_file();
std::string topic_prefix();
pg::Zone time_zone();
int daily_cap();
int weekly_cap();
core::RetryPolicy retry_policy();
core::Duration lease();
core::Duration device_max_age();

// Whether this is the worker's database. Needs a transaction.
bool is_served_here();
// Whether this database's rows go through Kafka. If not, senders take them without waiting.
bool is_relayed_here();

}  // namespace notify::settings
