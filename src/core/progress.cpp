#include "core/progress.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace notify::core {

using nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::kRetry, "retry"},
                                       {Verdict::kHeld, "held"},
                                       {Verdict::kRejected, "rejected"},
                                       {Verdict::kDeadTarget, "dead"}})

namespace {

constexpr Duration kLongestRetryAfter = std::chrono::days{1};

bool is_final(Verdict verdict) {
  return verdict == Verdict::kDeadTarget || verdict == Verdict::kRejected;
}

}  // namespace

Progress::Progress(std::vector<std::int64_t> reached, const std::optional<std::string>& trouble)
    : reached_(std::move(reached)) {
  if (!trouble) return;
  const json stored = json::parse(*trouble);
  last_error_ = stored.value("error", "");
  retry_after_ = Duration{stored.value("retry_after_us", std::int64_t{0})};
  retries_ = stored.value("retries", 0);
  holds_ = stored.value("holds", 0);
  lapses_ = stored.value("lapses", 0);
  uncertain_ = stored.value("uncertain", false);
  counted_ = stored.value("counted", false);
  if (const auto devices = stored.find("devices"); devices != stored.end()) {
    for (const auto& [device, failure] : devices->items()) {
      failures_[std::stoll(device)] = {failure.at(0), failure.at(1), failure.at(2)};
    }
  }
}

std::optional<std::string> Progress::trouble() const {
  if (failures_.empty() && last_error_.empty() && !uncertain_ && !counted_) return std::nullopt;
  json stored = json::object();
  const auto keep = [&stored]<typename T>(const char* name, const T& value) {
    if (value != T{}) stored[name] = value;
  };
  keep("error", last_error_);
  keep("retry_after_us", retry_after_.count());
  keep("retries", retries_);
  keep("holds", holds_);
  keep("lapses", lapses_);
  keep("uncertain", uncertain_);
  keep("counted", counted_);
  for (const auto& [device, failure] : failures_) {
    stored["devices"][std::to_string(device)] = {failure.verdict, failure.answer,
                                                 failure.this_round};
  }
  return stored.dump(-1, ' ', false, json::error_handler_t::replace);
}

bool Progress::is_wanted_by(std::int64_t device) const {
  if (std::ranges::binary_search(reached_, device)) return false;
  const auto failure = failures_.find(device);
  return failure == failures_.end() ||
         !(failure->second.this_round || is_final(failure->second.verdict));
}

void Progress::note_answer(std::int64_t device, Verdict verdict, Duration retry_after,
                           std::string_view answer) {
  lapses_ = 0;
  counted_ |= verdict != Verdict::kHeld;
  if (verdict == Verdict::kAccepted) {
    note_accepted(device);
    return;
  }
  uncertain_ |= verdict == Verdict::kRetry;
  last_error_ = answer;
  std::erase(last_error_, '\0');  // Postgres reads no JSON that holds one
  if (std::ranges::binary_search(reached_, device)) return;
  failures_[device] = {verdict, last_error_, true};
  retry_after_ = std::max(retry_after_, std::min(retry_after, kLongestRetryAfter));
}

bool Progress::note_accepted(std::int64_t device) {
  const auto place = std::ranges::lower_bound(reached_, device);
  if (place != reached_.end() && *place == device) return false;
  reached_.insert(place, device);
  failures_.erase(device);
  return true;
}

bool Progress::note_lapse() {
  uncertain_ = true;
  ++lapses_;
  last_error_ = "the sender's lease expired";
  if (lapses_ > 1) last_error_ += " " + std::to_string(lapses_) + " times in a row";
  return lapses_ >= kMostLapses;
}

bool Progress::has_failure(Verdict verdict, bool this_round_only) const {
  return std::ranges::any_of(failures_, [&](const auto& entry) {
    return entry.second.verdict == verdict && (entry.second.this_round || !this_round_only);
  });
}

Decision Progress::end_round(const RetryPolicy& policy, Instant now, double jitter) {
  const bool retry = has_failure(Verdict::kRetry, true);
  const bool held = has_failure(Verdict::kHeld, true);
  const Duration asked = std::exchange(retry_after_, Duration{0});
  counted_ = false;
  for (auto& [device, failure] : failures_) failure.this_round = false;

  if (retry && retries_ < policy.max_retries) {
    return Deferral{now + std::max(asked, retry_delay(policy, retries_++, jitter)), Delay::kRetry};
  }
  if (retry) {  // these devices have had all their retries; a held one is still owed its turn
    for (auto& [device, failure] : failures_) {
      if (failure.verdict == Verdict::kRetry) failure.verdict = Verdict::kRejected;
    }
  }
  if (held)
    return Deferral{now + std::max(asked, hold_delay(policy, holds_++, jitter)), Delay::kRetry};
  return ending(has_failure(Verdict::kRejected, false) ? Ending{Status::kDead}
                                                       : skipped(Reason::kNoToken));
}

Progress Progress::afresh() const {
  Progress fresh{reached_, std::nullopt};
  fresh.uncertain_ = uncertain_;
  return fresh;
}

Ending Progress::ending(Ending otherwise) const {
  return reached_.empty() ? otherwise : Ending{Status::kSent};
}

}  // namespace notify::core
