// Time zones by Postgres's own rules, which are newer than ICU's and agree with the app's SQL.
#pragma once

#include <string_view>

#include "core/calendar.h"
#include "extension/pg/guard.h"

namespace notify::pg {

class Zone final : public core::Zone {
 public:
  // Throws unless `name` is an IANA name, in any letter case.
  explicit Zone(std::string_view name);

  static std::optional<Zone> find(std::string_view name);

  [[nodiscard]] std::string_view name() const { return pg_get_timezone_name(zone_); }
  [[nodiscard]] std::chrono::seconds offset_at(core::Instant at) const override;

 private:
  explicit Zone(pg_tz* zone) : zone_(zone) {}

  pg_tz* zone_ = nullptr;
};

}  // namespace notify::pg
