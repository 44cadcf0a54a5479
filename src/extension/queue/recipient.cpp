#include "extension/queue/recipient.h"

namespace notify::queue {

Recipient recipient(Store& store, const std::string& user_id, const pg::Zone& default_zone) {
  Recipient user{default_zone, std::nullopt, {}};
  const auto profile = store.profiles.is_unused() ? std::nullopt : store.profiles.find(user_id);
  if (!profile) return user;
  // A zone that this host's rules no longer know must not stop everybody's delivery.
  if (profile->time_zone) user.zone = pg::Zone::find(*profile->time_zone).value_or(user.zone);
  if (profile->quiet_from && profile->quiet_until) {
    user.quiet_hours = {profile->quiet_from->since_midnight, profile->quiet_until->since_midnight};
  }
  user.locale = profile->locale.value_or("");
  return user;
}

}  // namespace notify::queue
