#include "extension/queue/transitions.h"

#include "extension/queue/signals.h"
#include "extension/settings.h"

namespace notify::queue {

using core::Progress;

namespace {

// An id comes round again after a failover, a restore or DROP EXTENSION. Each message counts its
// versions from a place of its own, so that a report about the earlier one cannot pass for it.
std::int32_t first_version(const Message& message) {
  return static_cast<std::int32_t>(message.created_at.time_since_epoch().count() & 0x3FFF'FFFF);
}

}  // namespace

Work work_for(const Message& message) {
  Work work;
  work.id = message.id;
  work.version = first_version(message);
  work.due_at = message.due_at;
  work.category_id = message.category_id;
  work.user_hash = core::user_hash(message.user_id);
  work.campaign = message.campaign;
  return work;
}

template <typename Row>
void Transitions::save(Row& row, const Progress& progress) {
  row.trouble = progress.trouble();
  if (progress.reached().empty()) return;
  row.reached = progress.reached();
  if (!row.sent_at) row.sent_at = store.now();
}

// The counters were changed for the sake of a write, and stand or fall with it.
bool Transitions::settle_ledger(bool written) {
  written ? ledger.keep() : ledger.undo();
  return written;
}

bool Transitions::move(Found<Work>& work, State state) {
  const State old = std::exchange(work.state, state);
  ++work.version;
  work.held_since = state == State::kPending ? std::nullopt : optional{store.now()};
  if (!settle_ledger(store.work.update(work))) return false;
  const int change = int{state == State::kPublished} - int{old == State::kPublished};
  if (change != 0) published_[routing.lane(stream_of(work))] += change;
  if (state == State::kPending) signals::announce_due(work.due_at);
  return true;
}

bool Transitions::publish(Found<Work>& work) {
  work.published_at = store.now();
  return move(work, State::kPublished);
}

bool Transitions::lease(Found<Work>& work, const Progress& progress, bool sliced) {
  save(work, progress);
  work.sliced = sliced;
  return move(work, State::kSending);
}

bool Transitions::put_back(Found<Work>& work, const Progress& progress) {
  save(work, progress);
  return move(work, State::kPending);
}

bool Transitions::apply(Found<Work>& work, const Progress& progress,
                        const core::Decision& decision) {
  if (const auto* ending = std::get_if<core::Ending>(&decision)) {
    return finish(work, progress, *ending);
  }
  const auto& deferral = std::get<core::Deferral>(decision);
  // A retry's wait counts as delay; a wait that a rule asks for does not.
  const bool retry = deferral.cause == core::Delay::kRetry;
  work.first_due_at = retry ? optional{work.first_due_at.value_or(work.due_at)} : std::nullopt;
  work.due_at = deferral.until;
  work.deferred_by = deferral.cause;
  return put_back(work, progress);
}

bool Transitions::end_round(Found<Work>& work, Progress& progress) {
  if (progress.round_has_counted()) ++work.attempts;
  const core::Decision decision = progress.end_round(settings::retry_policy(), store.now(),
                                                     pg_prng_double(&pg_global_prng_state));
  return apply(work, progress, decision);
}

bool Transitions::cancel(Found<Work>& work) {
  Progress progress = progress_of(work);
  if (work.state == State::kSending) progress.note_abandoned();
  return finish(work, progress, core::skipped(core::Reason::kCancelled));
}

bool Transitions::finish(Found<Work>& work, const Progress& progress, core::Ending ending) {
  if (!progress.may_have_arrived() && !ledger.refund(work)) return false;
  if (!settle_ledger(store.work.remove(work))) return false;
  if (work.state == State::kPublished) --published_[routing.lane(stream_of(work))];
  if (routing.category(work.category_id).digest) {
    if (const auto member = store.digest_members.find(work.id))
      store.digest_members.remove(*member);
  }
  save(work, progress);
  insert_outcome(work, progress.ending(ending));
  return true;
}

void Transitions::stillbirth(const Message& message, std::string_view error) {
  Progress progress;
  progress.note_error(error);
  Work work = work_for(message);
  save(work, progress);
  insert_outcome(work, {core::Status::kDead});
}

void Transitions::insert_outcome(const Work& work, core::Ending ending) {
  const Outcome outcome{work.id,         store.now(),   work.category_id,  work.version + 1,
                        work.attempts,   ending.status, ending.reason,     work.published_at,
                        work.charged_at, work.sent_at,  work.digest_count, work.reached,
                        work.trouble};
  store.outcomes.insert(outcome);
  tally(outcome, work.campaign, 1, work.first_due_at.value_or(work.due_at));
}

bool Transitions::revive(const Found<Outcome>& outcome, const Message& message) {
  if (!store.outcomes.remove(outcome)) return false;
  tally(outcome, message.campaign, -1, message.due_at);
  Work work = work_for(message);
  work.due_at = std::max(message.due_at, store.now());
  work.version = outcome.version + 1;
  work.attempts = outcome.attempts;
  work.charged_at = outcome.charged_at;
  work.digest_count = outcome.digest_count;
  save(work, progress_of(outcome).afresh());
  store.work.insert(work);
  signals::announce_due(work.due_at);
  return true;
}

bool Transitions::note_late_success(std::int64_t id, std::int32_t version,
                                    const std::vector<std::int64_t>& devices) {
  const auto message = store.messages.find(id);
  if (!message) return true;  // erased
  const auto add_to = [&](auto& row) {
    if (version <= first_version(*message) || version > row.version) return false;
    Progress progress = progress_of(row);
    bool news = false;
    for (const std::int64_t device : devices) news |= progress.note_accepted(device);
    save(row, progress);
    row.attempts = std::max(row.attempts, 1);
    return news;
  };
  if (auto work = store.work.find(id)) return !add_to(*work) || store.work.update(*work);

  auto outcome = store.outcomes.find(id);
  if (!outcome) return true;
  const Outcome before = *outcome;
  if (!add_to(*outcome)) return true;
  outcome->status = core::Status::kSent;
  outcome->reason = core::Reason::kNone;
  if (!store.outcomes.update(*outcome)) return false;
  if (before.status != core::Status::kSent) {
    tally(before, message->campaign, -1, message->due_at);
    tally(*outcome, message->campaign, 1, message->due_at);
  }
  return true;
}

void Transitions::tally(const Outcome& outcome, const std::string& campaign, int change,
                        Instant due_at) {
  const Tally zero{outcome.finished_at, 0,       0, 0, outcome.category_id, outcome.status,
                   outcome.reason,      campaign};
  Tally& tally =
      tallies_
          .try_emplace({zero.finished_at, {zero.category_id, campaign}, zero.status, zero.reason},
                       zero)
          .first->second;
  tally.count += change;
  if (!outcome.sent_at) return;
  const std::int64_t delay = std::max(*outcome.sent_at - due_at, Duration{0}).count();
  tally.delay_sum_us += delay;
  tally.delay_max_us = std::max(tally.delay_max_us, delay);
}

void Transitions::flush() {
  for (const auto& [key, tally] : std::exchange(tallies_, {})) store.tallies.insert(tally);
  for (const core::Lane lane : core::kLanes) {
    signals::add_published(lane, std::exchange(published_[lane], 0));
  }
}

}  // namespace notify::queue
