#include "extension/queue/digests.h"

#include "core/digest.h"

namespace notify::queue {
namespace {

constexpr Digests::Place kBusy{true, std::nullopt};

optional<Found<DigestWindow>> find_window(Store& store, const DigestWindow& key) {
  return store.digest_windows.find(key.user_id, key.category_id, key.thread);
}

}  // namespace

Digests::Place Digests::place(Work& work, const Message& message) {
  const optional<Duration> length = routing_.category(work.category_id).digest;
  const bool under_way = work.digest_count || work.attempts > 0 || work.reached;
  if (!length || under_way) return {};

  DigestWindow key{
      {}, work.category_id, core::digest(message.thread.value_or("")), message.user_id};
  auto member = store_.digest_members.find(work.id);
  if (!member) return join(work, key, *length);
  if (!member->count) {
    if (store_.now() < member->closes_at)
      return {false, core::Deferral{member->closes_at, core::Delay::kDigest}};
    key.closes_at = member->closes_at;
    if (!close(key)) return kBusy;
    member = store_.digest_members.find(work.id);
  }
  if (!member || !member->count) return kBusy;
  if (member->count == 0) return {false, core::skipped(core::Reason::kDigested)};
  work.digest_count = member->count;
  return {};
}

// A window runs from the claim and not from the recording, so a backlog folds into one push.
Digests::Place Digests::join(const Work& work, const DigestWindow& key, Duration length) {
  auto window = find_window(store_, key);
  if (window && store_.now() >= window->closes_at) {
    if (!close(*window)) return kBusy;
    window.reset();
  }
  if (window) {
    // One write holds it for the whole transaction.
    if (!held_.contains(*window) && !store_.digest_windows.update(*window)) return kBusy;
  } else {
    window.emplace(Found<DigestWindow>{key}).closes_at = store_.now() + length;
    if (!store_.digest_windows.insert_if_unique(*window)) return kBusy;
  }
  held_.insert(*window);
  Found<DigestMember> member{
      {work.id, window->closes_at, key.category_id, std::nullopt, key.thread, key.user_id}};
  if (!store_.digest_members.insert_if_unique(member)) return kBusy;
  return {false, core::Deferral{window->closes_at, core::Delay::kDigest}};
}

// Tells each member whether it carries the push or is folded into it.
bool Digests::close(const DigestWindow& window) {
  std::vector<Found<DigestMember>> members;
  std::vector<core::DigestCandidate> candidates;
  const Duration ttl = routing_.category(window.category_id).ttl;
  for (auto& scan = store_.digest_members.seek(DigestMember::kByWindow, window.user_id,
                                               window.category_id, window.thread, window.closes_at);
       auto member = scan.next();) {
    if (member->count) continue;
    const auto work = store_.work.find(member->id);
    const auto message = store_.messages.find(member->id);
    candidates.push_back(
        {member->id, work && message && !routing_.is_stopped(*work) &&
                         store_.now() < core::expiry(message->due_at, message->expires_at, ttl)});
    members.push_back(std::move(*member));
  }
  const core::Folding folding = core::fold_digest(candidates);
  // A cancel that is under way would take the whole digest with it.
  if (const auto carrier = store_.digest_members.find(folding.carrier);
      carrier && carrier->changing) {
    return false;
  }
  const auto row = find_window(store_, window);
  if (row && row->closes_at == window.closes_at && !store_.digest_windows.remove(*row))
    return false;
  for (Found<DigestMember>& member : members) {
    member.count = member.id == folding.carrier ? folding.count : 0;
    store_.digest_members.update(member);  // if that fails, it is being cancelled or erased
  }
  return true;
}

}  // namespace notify::queue
