#include "extension/queue/routing.h"

#include "core/content.h"
#include "core/names.h"

namespace notify::queue {
namespace {

template <typename Row>
const std::vector<Row>& read_once(pg::Table<Row>& table, optional<std::vector<Row>>& rows) {
  if (!rows) {
    rows.emplace();
    if (table.is_unused()) return *rows;
    for (auto& scan = table.all(); auto row = scan.next();) rows->push_back(*row);
  }
  return *rows;
}

}  // namespace

core::Consent parse_consent(std::string_view name) {
  if (name == "required") return core::Consent::kRequired;
  return name == "opt_in" ? core::Consent::kOptIn : core::Consent::kOptOut;
}

Category category_named(Store& store, std::string_view name) {
  if (auto category = find_latest(store.categories, Category::kByName, core::fold(name))) {
    return std::move(*category);
  }
  throw pg::Error(ERRCODE_UNDEFINED_OBJECT,
                  "notification category \"" + core::excerpt(name) + "\" does not exist",
                  "Define it with notify_define_category(). notify_categories lists them.");
}

const Category& Routing::category(std::int32_t id) {
  if (const auto known = categories_.find(id); known != categories_.end()) return known->second;
  // A row whose category was deleted by hand gets a lifetime of zero, and so ends EXPIRED.
  return categories_[id] = store_.categories.find(id).value_or(Found<Category>{});
}

const Category& Routing::switch_of(const Category& own) {
  return own.switch_id ? category(*own.switch_id) : own;
}

Routing::Origin Routing::origin() {
  if (!origin_) {
    // All categories carry the same stamp, so one tells.
    const auto any = store_.categories.all().next();
    const auto installation = store_.installation.all().next();
    origin_ = !any                                                    ? Origin::kEmpty
              : installation && any->installation == installation->id ? Origin::kOwn
                                                                      : Origin::kRestored;
  }
  return *origin_;
}

bool Routing::is_restored() {
  return origin() == Origin::kRestored;
}

bool Routing::is_live() {
  return origin() == Origin::kOwn;
}

core::Lane Routing::lane(const Stream& stream) {
  const bool bulk = !stream.campaign.empty() || category(stream.category_id).lane == "bulk";
  return bulk ? core::Lane::kBulk : core::Lane::kUrgent;
}

bool Routing::is_paused(const Stream& stream) {
  return !is_live() ||
         std::ranges::any_of(read_once(store_.pauses, pauses_), [&](const Pause& pause) {
           return (!pause.category_id || pause.category_id == stream.category_id) &&
                  (!pause.campaign || pause.campaign == stream.campaign);
         });
}

bool Routing::is_stopped(const Work& work) {
  return std::ranges::any_of(read_once(store_.stops, stops_), [&](const Stop& stop) {
    return stop.category_id == work.category_id && stop.campaign == work.campaign &&
           work.id <= stop.last_id;
  });
}

}  // namespace notify::queue
