// The tables that C++ reads and writes, column for column as sql/ creates and explains them.
#pragma once

#include "core/rules.h"
#include "extension/pg/table.h"

namespace notify::queue {

using core::Duration;
using core::Instant;
using pg::Found;
using std::optional;

struct Installation {
  static constexpr const char* kTable = "installation";
  core::Digest id{};
  auto columns() { return std::tie(id); }
};

struct Category {
  static constexpr const char* kTable = "category";
  static constexpr const char* kKey = "category_pkey";
  static constexpr const char* kByName = "category_by_name";
  std::int32_t id = 0;
  std::string name, folded_name;
  optional<std::int32_t> daily_cap;
  std::string lane;
  optional<std::int32_t> switch_id;
  std::string on_cap, consent;
  Duration ttl{}, keep{};
  optional<Duration> dedupe_for;
  std::string quiet;
  optional<Duration> digest;
  bool inbox = false;
  core::Digest installation{};
  auto columns() {
    return std::tie(id, name, folded_name, daily_cap, lane, switch_id, on_cap, consent, ttl, keep,
                    dedupe_for, quiet, digest, inbox, installation);
  }
};

struct Message {
  static constexpr const char* kTable = "message";
  static constexpr const char* kKey = "message_pkey";
  static constexpr const char* kByEvent = "message_by_event";
  std::int64_t id = 0;
  Instant created_at, due_at;
  optional<Instant> expires_at;
  std::int32_t category_id = 0;
  bool silent = false;
  optional<core::Digest> key_digest;
  std::string user_id, event_key, campaign;
  optional<std::string> title, body;
  optional<pg::Json> data;
  optional<std::string> options, template_name;
  optional<pg::Json> vars;
  optional<std::string> thread;
  auto columns() {
    return std::tie(id, created_at, due_at, expires_at, category_id, silent, key_digest, user_id,
                    event_key, campaign, title, body, data, options, template_name, vars, thread);
  }
  // Retention has removed all but what recognises a repeat.
  [[nodiscard]] bool is_remnant() const { return event_key.empty(); }
};

struct Standby : Message {
  static constexpr const char* kTable = "standby";
  static constexpr const char* kKey = "standby_pkey";
  static constexpr const char* kByEvent = "standby_by_event";
};

enum class State : char { kPending = 'p', kPublished = 'b', kSending = 'g' };

struct Work {
  static constexpr const char* kTable = "work";
  static constexpr const char* kKey = "work_pkey";
  static constexpr const char* kQueue = "work_queue";  // category_id, campaign, due_at, id
  std::int64_t id = 0;
  Instant due_at;
  std::int32_t category_id = 0, user_hash = 0, version = 0, attempts = 0;
  State state = State::kPending;
  core::Delay deferred_by = core::Delay::kNone;
  bool sliced = false;
  std::string campaign;
  optional<Instant> held_since, first_due_at, published_at, charged_at, sent_at;
  optional<std::int32_t> digest_count;
  optional<std::vector<std::int64_t>> reached;
  optional<std::string> trouble;
  auto columns() {
    return std::tie(id, due_at, category_id, user_hash, version, attempts, state, deferred_by,
                    sliced, campaign, held_since, first_due_at, published_at, charged_at, sent_at,
                    digest_count, reached, trouble);
  }
};

struct Outcome {
  static constexpr const char* kTable = "outcome";
  static constexpr const char* kKey = "outcome_pkey";
  std::int64_t id = 0;
  Instant finished_at;
  std::int32_t category_id = 0, version = 0, attempts = 0;
  core::Status status{};
  core::Reason reason{};
  optional<Instant> published_at, charged_at, sent_at;
  optional<std::int32_t> digest_count;
  optional<std::vector<std::int64_t>> reached;
  optional<std::string> trouble;
  auto columns() {
    return std::tie(id, finished_at, category_id, version, attempts, status, reason, published_at,
                    charged_at, sent_at, digest_count, reached, trouble);
  }
};

struct Tally {
  static constexpr const char* kTable = "tally";
  Instant finished_at;
  std::int64_t count = 0, delay_sum_us = 0, delay_max_us = 0;
  std::int32_t category_id = 0;
  core::Status status{};
  core::Reason reason{};
  std::string campaign;
  auto columns() {
    return std::tie(finished_at, count, delay_sum_us, delay_max_us, category_id, status, reason,
                    campaign);
  }
};

struct Device {
  static constexpr const char* kTable = "device";
  static constexpr const char* kByUser = "device_by_user";
  Instant refreshed_at;
  std::string user_id, token, platform, kind;
  optional<std::string> project;
  auto columns() { return std::tie(refreshed_at, user_id, token, platform, kind, project); }
  // Changes whenever the token is registered again.
  [[nodiscard]] std::int64_t revision() const { return refreshed_at.time_since_epoch().count(); }
};

struct Preference {
  static constexpr const char* kTable = "preference";
  static constexpr const char* kKey = "preference_key";
  Instant changed_at;
  std::int32_t category_id = 0;
  bool enabled = false;
  std::string user_id;
  auto columns() { return std::tie(changed_at, category_id, enabled, user_id); }
};

struct Profile {
  static constexpr const char* kTable = "profile";
  static constexpr const char* kKey = "profile_key";
  std::string user_id;
  optional<std::string> time_zone, locale;
  optional<pg::TimeOfDay> quiet_from, quiet_until;
  auto columns() { return std::tie(user_id, time_zone, locale, quiet_from, quiet_until); }
};

struct Usage {
  static constexpr const char* kTable = "usage";
  static constexpr const char* kKey = "usage_key";
  Instant opened_at, closes_at;
  core::LocalDay first_day;
  std::int32_t scope = 0, used = 0;
  std::string user_id;
  auto columns() { return std::tie(opened_at, closes_at, first_day, scope, used, user_id); }
};

struct Template {
  static constexpr const char* kTable = "template";
  static constexpr const char* kKey = "template_key";
  std::string folded_name, locale, name, title, body;
  auto columns() { return std::tie(folded_name, locale, name, title, body); }
};

struct DigestWindow {
  static constexpr const char* kTable = "digest_window";
  static constexpr const char* kKey = "digest_window_key";
  Instant closes_at;
  std::int32_t category_id = 0;
  core::Digest thread{};
  std::string user_id;
  auto columns() { return std::tie(closes_at, category_id, thread, user_id); }
  auto operator<=>(const DigestWindow&) const = default;
};

struct DigestMember {
  static constexpr const char* kTable = "digest_member";
  static constexpr const char* kKey = "digest_member_pkey";
  static constexpr const char* kByWindow = "digest_member_by_window";
  std::int64_t id = 0;
  Instant closes_at;
  std::int32_t category_id = 0;
  optional<std::int32_t> count;
  core::Digest thread{};
  std::string user_id;
  auto columns() { return std::tie(id, closes_at, category_id, count, thread, user_id); }
};

struct ReadMark {
  static constexpr const char* kTable = "read_mark";
  static constexpr const char* kKey = "read_mark_pkey";
  std::int64_t id = 0;
  Instant read_at;
  auto columns() { return std::tie(id, read_at); }
};

struct Remnant {
  static constexpr const char* kTable = "remnant";
  static constexpr const char* kKey = "remnant_pkey";
  std::int64_t id = 0;
  Instant created_at;
  std::int32_t category_id = 0;
  auto columns() { return std::tie(id, created_at, category_id); }
};

struct Pause {
  static constexpr const char* kTable = "pause";
  optional<std::int32_t> category_id;
  optional<std::string> campaign;
  Instant since;
  auto columns() { return std::tie(category_id, campaign, since); }
};

struct Stop {
  static constexpr const char* kTable = "stop";
  std::int32_t category_id = 0;
  std::string campaign;
  std::int64_t last_id = 0;
  auto columns() { return std::tie(category_id, campaign, last_id); }
};

// Each table is opened when it is first used.
struct Store : pg::Access {
  using Access::Access;

  pg::Table<Installation> installation{*this};
  pg::Table<Category> categories{*this};
  pg::Table<Message> messages{*this};
  pg::Table<Standby> standbys{*this};
  pg::Table<Work> work{*this};
  pg::Table<Outcome> outcomes{*this};
  pg::Table<Tally> tallies{*this};
  pg::Table<Device> devices{*this};
  pg::Table<Preference> preferences{*this};
  pg::Table<Profile> profiles{*this};
  pg::Table<Usage> usage{*this};
  pg::Table<Template> templates{*this};
  pg::Table<DigestWindow> digest_windows{*this};
  pg::Table<DigestMember> digest_members{*this};
  pg::Table<ReadMark> read_marks{*this};
  pg::Table<Remnant> remnants{*this};
  pg::Table<Pause> pauses{*this};
  pg::Table<Stop> stops{*this};
};

}  // namespace notify::queue
