#include "extension/queue/ledger.h"

#include "extension/settings.h"

namespace notify::queue {
namespace {

// Any other scope is a category's id.
constexpr std::int32_t kEveryCategoryByDay = 0;
constexpr std::int32_t kEveryCategoryByWeek = -1;

optional<core::Counter> counter_in(const optional<Found<Usage>>& row) {
  if (!row) return std::nullopt;
  return core::Counter{row->first_day, row->opened_at, row->closes_at, row->used};
}

}  // namespace

std::vector<Ledger::Cap> Ledger::caps_of(const Work& work) {
  const Category& category = routing_.category(work.category_id);
  std::vector<Cap> caps;
  if (category.daily_cap) caps.push_back({category.id, *category.daily_cap, core::Span::kDay});
  const int daily = settings::daily_cap();
  const int weekly = settings::weekly_cap();
  if ((daily > 0 || weekly > 0) &&
      parse_consent(routing_.switch_of(category).consent) != core::Consent::kRequired) {
    if (daily > 0) caps.push_back({kEveryCategoryByDay, daily, core::Span::kDay});
    if (weekly > 0) caps.push_back({kEveryCategoryByWeek, weekly, core::Span::kWeek});
  }
  return caps;
}

Ledger::Charge Ledger::charge(Work& work, const std::string& user_id, const core::Zone& zone) {
  struct Place {
    Found<Usage> row;
    bool exists;
  };
  std::vector<Place> places;
  optional<Instant> room_at;
  for (const Cap& cap : caps_of(work)) {
    const auto stored = store_.usage.find(user_id, cap.scope);
    if (stored && stored->changing) return {Charge::kBusy};
    const core::Counter counter = counter_at(counter_in(stored), cap.span, zone, store_.now());
    if (holds_place(counter, work.charged_at)) continue;
    if (counter.used >= cap.limit) {
      room_at = std::max(room_at, optional{next_period_at(counter, cap.span, zone)});
    }
    const Usage usage{counter.opened_at, counter.closes_at, counter.first_day,
                      cap.scope,         counter.used,      user_id};
    places.push_back({{usage, stored ? stored->place : ItemPointerData{}}, stored.has_value()});
  }
  if (room_at) return {Charge::kOverCap, *room_at};
  for (Place& place : places) {
    if (!apply(std::move(place.row), place.exists, 1)) return {Charge::kBusy};
  }
  if (!places.empty()) work.charged_at = store_.now();
  return {Charge::kDone};
}

bool Ledger::refund(Work& work) {
  const auto message = work.charged_at ? store_.messages.find(work.id) : std::nullopt;
  if (!message) return true;
  for (const Cap& cap : caps_of(work)) {
    const auto stored = store_.usage.find(message->user_id, cap.scope);
    const auto counter = counter_in(stored);
    if (stored && counter && holds_place(*counter, work.charged_at) && !apply(*stored, true, -1)) {
      return false;
    }
  }
  work.charged_at.reset();
  return true;
}

bool Ledger::apply(Found<Usage> row, bool exists, std::int32_t by) {
  row.used += by;
  if (exists ? store_.usage.update(row) : store_.usage.insert_if_unique(row)) {
    changes_.push_back({std::move(row), by});
    return true;
  }
  undo();
  return false;
}

void Ledger::undo() {
  for (auto& [row, by] : std::exchange(changes_, {})) {
    row.used -= by;
    store_.usage.update(row);  // cannot fail: we hold its lock
  }
}

}  // namespace notify::queue
