#include "top/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "top/text.h"

namespace notify::top {
namespace {

using nlohmann::json;
using sender::Database;
using sender::DatabaseError;

// For this transaction only, as a pooler may pass the session on.
constexpr const char* kSettings = R"(
    SELECT pg_catalog.set_config(name, value, true)
    FROM (VALUES ('search_path', 'pg_catalog, pg_temp'), ('lock_timeout', '500ms'),
                 ('statement_timeout', '20s'), ('jit', 'off'),
                 ('max_parallel_workers_per_gather', '0')) AS settings (name, value))";

constexpr const char* kPlace = R"(
    SELECT current_database(), to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"'),
           extnamespace::regnamespace, quote_ident(current_user),
           has_schema_privilege(extnamespace, 'USAGE') AND (
               SELECT has_table_privilege(oid, 'SELECT') FROM pg_class
               WHERE relnamespace = extnamespace AND relname = 'notify_health')
    FROM (SELECT) AS one LEFT JOIN pg_extension ON extname = 'notify_ext')";

// In these, {} is the extension's schema.
constexpr const char* kHealth = "SELECT * FROM {}.notify_health";

constexpr const char* kLanes = R"(
    SELECT lane, due, sending, later, paused, extract(epoch FROM longest_wait) AS longest_wait, rate
    FROM {}.notify_lanes)";

constexpr const char* kOutcomes = R"(
    SELECT category, sum(sent) AS sent, sum(skipped) AS skipped, sum(dead) AS dead,
           sum(sent) / nullif(sum(sent + dead), 0) AS success_rate,
           sum(sent * extract(epoch FROM mean_delay)) / nullif(sum(sent), 0) AS mean_delay,
           coalesce((SELECT reason
                     FROM unnest(ARRAY[sum(s.opted_out), sum(s.rate_limited), sum(s.no_token),
                                       sum(s.expired), sum(s.cancelled), sum(s.digested)],
                                 ARRAY['OPTED_OUT', 'RATE_LIMITED', 'NO_TOKEN', 'EXPIRED',
                                       'CANCELLED', 'DIGESTED']) AS skips (count, reason)
                     WHERE count > 0 ORDER BY count DESC, reason LIMIT 1), '') AS commonest_skip
    FROM {}.notify_stats s WHERE hour > now() - interval '24 hours'
    GROUP BY category ORDER BY sum(sent + skipped + dead) DESC, category)";

constexpr const char* kCampaigns = R"(
    SELECT campaign, total, unfinished, dead, coalesce(percent_done, 0) AS percent_done,
           coalesce(rate, 0) AS rate, extract(epoch FROM time_left) AS time_left, paused
    FROM {}.notify_campaigns WHERE unfinished > 0 OR finished_at > now() - interval '24 hours'
    ORDER BY finished_at DESC NULLS FIRST, started_at, campaign)";

json rows_of(Database& database, const char* query, const std::string& schema) {
  const std::string sql = "SELECT coalesce(json_agg(r), '[]') FROM (" +
                          fmt::format(fmt::runtime(query), schema) + ") r";
  return json::parse(database.query(sql.c_str()).at(0));
}

std::string text(const json& value) {
  return printable(value.get<std::string>());
}

std::optional<double> maybe(const json& value) {
  return value.is_null() ? std::nullopt : std::optional{value.get<double>()};
}

void read_figures(Database& database, const std::string& schema, Reading& reading) {
  for (const json& row : rows_of(database, kLanes, schema)) {
    reading.lanes.push_back({text(row["lane"]), row["due"], row["sending"], row["later"],
                             row["paused"], maybe(row["longest_wait"]), row["rate"]});
  }
  for (const json& row : rows_of(database, kOutcomes, schema)) {
    reading.outcomes.push_back({text(row["category"]), row["sent"], row["skipped"], row["dead"],
                                maybe(row["success_rate"]), maybe(row["mean_delay"]),
                                text(row["commonest_skip"])});
  }
  for (const json& row : rows_of(database, kCampaigns, schema)) {
    reading.campaigns.push_back({text(row["campaign"]), row["total"], row["unfinished"],
                                 row["dead"], row["percent_done"], row["rate"],
                                 maybe(row["time_left"]), row["paused"]});
  }
}

Reading read_in_transaction(Database& database) {
  database.query(kSettings);
  const std::vector<std::string> place = database.query(kPlace);
  Reading reading;
  reading.database = printable(place.at(0));
  reading.time = place.at(1);
  const std::string& schema = place.at(2);
  if (schema.empty()) {
    throw std::runtime_error("notify_ext is not installed in database \"" + reading.database +
                             "\"; name its database with --database");
  }
  if (place.at(4) != "t") {
    throw std::runtime_error(fmt::format(
        "this role may not read {0}.notify_health; run GRANT notify_monitor TO {1}, and see that "
        "it has USAGE on schema {0}",
        schema, place.at(3)));
  }
  for (const json& row : rows_of(database, kHealth, schema)) {
    reading.health.push_back({text(row["component"]), row["ok"], text(row["detail"])});
  }
  try {
    read_figures(database, schema, reading);
  } catch (const DatabaseError& error) {
    if (error.kind == DatabaseError::Kind::kUnreachable) throw;
    reading.health.push_back({"figures", false, "cannot be read: " + printable(error.what())});
  }
  return reading;
}

}  // namespace

std::size_t Reading::problems() const {
  return std::ranges::count(health, false, &Finding::ok);
}

Reading read(Database& database) {
  database.query("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
  try {
    Reading reading = read_in_transaction(database);
    database.query("ROLLBACK");
    return reading;
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const DatabaseError*>(&error);
    if (failure == nullptr || failure->kind != DatabaseError::Kind::kUnreachable) {
      database.query("ROLLBACK");
    }
    throw;
  }
}

}  // namespace notify::top
