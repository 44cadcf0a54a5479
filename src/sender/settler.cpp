#include "sender/settler.h"

namespace notify::sender {
namespace {

constexpr Duration kLeastInterval = 20ms;  // under load, hundreds gather in this time
constexpr std::size_t kBatch = 2000;

}  // namespace

Settler::Settler(const std::string& conninfo, Ledger& ledger, Stats& stats)
    : procedure_("settle", conninfo, stats),
      ledger_(ledger),
      stats_(stats),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Settler::set_lease(Duration lease) {
  if (lease_.exchange(lease) != lease) bell_.ring();
}

void Settler::record(std::vector<Outcome>& outcomes) {
  if (ledger_.record(outcomes)) bell_.ring();
}

void Settler::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const Time started = Clock::now();
    if (!settle(stop)) {
      bell_.wait_until(started + std::max<Duration>(lease_.load() / 12, kLeastInterval), stop);
    } else if (ledger_.size().waiting_reports < kBatch) {
      pause_for(started + kLeastInterval - Clock::now(), stop);
    }
  }
}

bool Settler::settle(const std::stop_token& stop) {
  const std::vector<Ledger::Entry*> answered = ledger_.take_answered(failing_ ? 0 : kBatch);
  unrecorded_.insert(unrecorded_.end(), answered.begin(), answered.end());

  const Time now = Clock::now();
  const Time cutoff = now - lease_.load() / 3;
  protocol::SettleRequest request{{}, ledger_.leases_until(cutoff)};
  request.reports.reserve(unrecorded_.size());
  for (const Ledger::Entry* entry : unrecorded_) {
    request.reports.push_back({entry->id, entry->version, entry->results});
  }
  if (request.reports.empty() && request.renewals.empty()) return std::exchange(failing_, false);

  std::optional<protocol::SettleReply> reply = procedure_.call(request, stop);
  failing_ = !reply;
  if (!reply) return true;
  ++stats_.settles;
  ledger_.mark_renewed(cutoff, now);
  std::ranges::sort(reply->busy);
  const auto recorded = std::ranges::partition(unrecorded_, [&](const Ledger::Entry* entry) {
    return std::ranges::binary_search(reply->busy, entry->id);
  });
  ledger_.remove({recorded.begin(), recorded.end()});
  unrecorded_.erase(recorded.begin(), recorded.end());
  return true;
}

}  // namespace notify::sender
