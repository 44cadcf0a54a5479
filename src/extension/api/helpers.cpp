// The rules and the state that the SQL in sql/ asks C++ for, so that it need not repeat them.
#include "core/names.h"
#include "extension/api/arguments.h"
#include "extension/queue/scans.h"
#include "extension/settings.h"

using namespace notify;

NOTIFY_SQL_FUNCTION(notify_user_key) {
  return args.result(api::user_id(args, 0));
}

NOTIFY_SQL_FUNCTION(notify_user_key_or_null) {
  return args.result(api::user_id_or_none(args, 0));
}

NOTIFY_SQL_FUNCTION(notify_trim) {
  return args.result(core::trim(args.get<std::string_view>(0)));
}

NOTIFY_SQL_FUNCTION(notify_fold) {
  return args.result(core::fold(args.get<std::string_view>(0)));
}

NOTIFY_SQL_FUNCTION(notify_label) {
  return args.result(api::label(args, 0, args.get<std::string>(1).c_str()));
}

NOTIFY_SQL_FUNCTION(notify_key_digest) {
  return args.result(core::digest(args.get<std::string_view>(0)));
}

NOTIFY_SQL_FUNCTION(notify_device_id) {
  return args.result(core::device_id(args.get<std::string_view>(0)));
}

NOTIFY_SQL_FUNCTION(notify_category_id) {
  queue::Store store{pg::Wait::kForTables};
  return args.result(queue::category_named(store, api::required_text(args, 0, "category")).id);
}

NOTIFY_SQL_FUNCTION(notify_is_enabled) {
  return args.result(core::is_enabled(queue::parse_consent(args.get<std::string_view>(0)),
                                      args.get<std::optional<bool>>(1)));
}

NOTIFY_SQL_FUNCTION(notify_lane_of) {
  queue::Store store{pg::Wait::kForTables};
  const core::Lane lane =
      queue::Routing{store}.lane({args.get<std::int32_t>(0), args.get<std::string>(1)});
  return args.result(std::string_view{lane == core::Lane::kBulk ? "bulk" : "urgent"});
}

NOTIFY_SQL_FUNCTION(notify_is_paused) {
  queue::Store store{pg::Wait::kForTables};
  return args.result(
      queue::Routing{store}.is_paused({args.get<std::int32_t>(0), args.get<std::string>(1)}));
}

NOTIFY_SQL_FUNCTION(notify_is_restored) {
  queue::Store store{pg::Wait::kForTables};
  return args.result(queue::Routing{store}.is_restored());
}

NOTIFY_SQL_FUNCTION(notify_oldest_due) {
  queue::Store store{pg::Wait::kForTables};
  const bool bulk = args.get<std::string_view>(0) == "bulk";
  return args.result(queue::oldest_due(store, bulk ? core::Lane::kBulk : core::Lane::kUrgent));
}

NOTIFY_SQL_FUNCTION(notify_announce_resume) {
  queue::signals::announce_due(core::Instant{});
  PG_RETURN_VOID();
}

NOTIFY_SQL_FUNCTION(notify_settings) {
  return args.row(std::string_view{NOTIFY_VERSION}, settings::is_preloaded(), settings::database(),
                  settings::enabled(),
                  settings::is_relayed_here() ? settings::kafka_brokers() : std::string{},
                  settings::topic_prefix(), settings::lease(), settings::device_max_age());
}

NOTIFY_SQL_FUNCTION(notify_worker_state) {
  const auto state = queue::signals::worker_state();
  return args.row(std::int32_t{state.pid}, state.seen_at, std::string_view{state.problem.data()},
                  std::string_view{state.kafka_problem.data()});
}
