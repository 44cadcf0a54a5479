// What notify_set_user() has said about a user.
#pragma once

#include "extension/pg/zone.h"
#include "extension/queue/rows.h"

namespace notify::queue {

struct Recipient {
  pg::Zone zone;
  optional<core::QuietHours> quiet_hours;
  std::string locale;  // empty: none
};

Recipient recipient(Store& store, const std::string& user_id, const pg::Zone& default_zone);

}  // namespace notify::queue
