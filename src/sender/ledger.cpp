#include "sender/ledger.h"

namespace notify::sender {

std::vector<Request> Ledger::add(std::vector<protocol::Push> pushes, Time leased) {
  std::list<Entry> added;
  std::vector<Request> requests;
  requests.reserve(pushes.size());
  for (protocol::Push& push : pushes) {
    Entry& entry = added.emplace_back();
    static_cast<protocol::Push&>(entry) = std::move(push);
    entry.unanswered = entry.targets.size();
    entry.results.resize(entry.unanswered);
    entry.leased = leased;
    entry.place = std::prev(added.end());
    for (std::uint32_t i = 0; i < entry.unanswered; ++i) requests.push_back({&entry, i});
  }
  const std::scoped_lock lock{mutex_};
  unanswered_ += requests.size();
  auto after = entries_.end();  // a renewal may have overtaken a slow claim
  while (after != entries_.begin() && std::prev(after)->leased > leased) --after;
  entries_.splice(after, added);
  return requests;
}

bool Ledger::record(std::vector<Outcome>& outcomes) {
  const std::scoped_lock lock{mutex_};
  const bool had_none = answered_.empty();
  for (Outcome& outcome : outcomes) {
    Entry& entry = *static_cast<const Entry*>(outcome.request.push)->place;
    const protocol::Target& target = outcome.request.target();
    entry.results[outcome.request.index] = {target.device, target.revision, outcome.verdict,
                                            outcome.retry_after_ms, std::move(outcome.answer)};
    ++stats_.verdicts[static_cast<std::size_t>(outcome.verdict)];
    if (--entry.unanswered == 0) answered_.push_back(&entry);
  }
  unanswered_ -= outcomes.size();
  return had_none && !answered_.empty();
}

std::vector<Ledger::Entry*> Ledger::take_answered(std::size_t most) {
  const std::scoped_lock lock{mutex_};
  const auto end =
      answered_.begin() + static_cast<std::ptrdiff_t>(std::min(most, answered_.size()));
  std::vector<Entry*> taken{answered_.begin(), end};
  answered_.erase(answered_.begin(), end);
  return taken;
}

void Ledger::remove(const std::vector<Entry*>& entries) {
  std::list<Entry> removed;  // freed after the lock is released
  const std::scoped_lock lock{mutex_};
  for (const Entry* entry : entries) removed.splice(removed.end(), entries_, entry->place);
}

std::vector<protocol::Lease> Ledger::leases_until(Time cutoff) const {
  const std::scoped_lock lock{mutex_};
  std::vector<protocol::Lease> leases;
  for (const Entry& entry : entries_) {
    if (entry.leased > cutoff) break;
    leases.push_back({entry.id, entry.version});
  }
  return leases;
}

void Ledger::mark_renewed(Time cutoff, Time now) {
  const std::scoped_lock lock{mutex_};
  std::list<Entry> renewed;
  while (!entries_.empty() && entries_.front().leased <= cutoff) {
    entries_.front().leased = now;
    renewed.splice(renewed.end(), entries_, entries_.begin());
  }
  entries_.merge(renewed, [](const Entry& a, const Entry& b) { return a.leased < b.leased; });
}

Ledger::Size Ledger::size() const {
  const std::scoped_lock lock{mutex_};
  return {entries_.size(), unanswered_, answered_.size()};
}

}  // namespace notify::sender
