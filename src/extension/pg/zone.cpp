#include "extension/pg/zone.h"

#include "core/content.h"
#include "core/names.h"

namespace notify::pg {
namespace {

pg_tz* look_up(std::string_view name) {
  const std::string trimmed{core::trim(name)};
  if (trimmed.empty() || !core::may_be_iana_zone(trimmed)) return nullptr;
  return call([&] {
    pg_tz* zone = pg_tzset(trimmed.c_str());
    return zone != nullptr && pg_tz_acceptable(zone) ? zone : nullptr;
  });
}

}  // namespace

std::optional<Zone> Zone::find(std::string_view name) {
  pg_tz* zone = look_up(name);
  if (zone == nullptr) return std::nullopt;
  return Zone{zone};
}

Zone::Zone(std::string_view name) : zone_(look_up(name)) {
  if (zone_ == nullptr) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                "time zone \"" + core::excerpt(name) + "\" is not an IANA name",
                "Use a name from pg_timezone_names, such as Asia/Seoul. Offsets and abbreviations "
                "are refused, as they are easy to misread and ignore daylight saving time.");
  }
}

std::chrono::seconds Zone::offset_at(core::Instant at) const {
  const pg_time_t time = std::chrono::floor<std::chrono::seconds>(at).time_since_epoch().count();
  // Unlike pg_localtime, this does not work out a date.
  long before = 0;
  long after = 0;
  int before_is_dst = 0;
  int after_is_dst = 0;
  pg_time_t boundary = 0;
  pg_next_dst_boundary(&time, &before, &before_is_dst, &boundary, &after, &after_is_dst, zone_);
  return std::chrono::seconds{before};
}

}  // namespace notify::pg
