// Days, weeks and local times for the app's own SQL.
#include "extension/api/arguments.h"
#include "extension/queue/recipient.h"
#include "extension/settings.h"

namespace notify::api {
namespace {

Datum key_of(const pg::Arguments& args, std::string (*key)(core::LocalDay)) {
  const pg::Zone zone =
      args.is_null(1) ? settings::time_zone() : pg::Zone{args.get<std::string_view>(1)};
  if (args.is_null(0)) return args.result(std::optional<std::string>{});
  return args.result(key(core::local_day(zone, args.get<core::Instant>(0))));
}

}  // namespace
}  // namespace notify::api

using namespace notify;

NOTIFY_SQL_FUNCTION(notify_day_key) {
  return api::key_of(args, core::day_key);
}

NOTIFY_SQL_FUNCTION(notify_week_key) {
  return api::key_of(args, core::week_key);
}

NOTIFY_SQL_FUNCTION(notify_zone_name) {
  return args.result(pg::Zone{args.get<std::string_view>(0)}.name());
}

NOTIFY_SQL_FUNCTION(notify_user_time) {
  const auto user_id = api::user_id_or_none(args, 0);
  if (!user_id || args.is_null(1)) return args.result(std::optional<core::Instant>{});
  queue::Store store{pg::Wait::kForTables};
  const queue::Recipient user = queue::recipient(store, *user_id, settings::time_zone());
  return args.result(core::instant_of(user.zone, args.get<core::LocalTime>(1)));
}
