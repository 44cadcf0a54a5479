// Ending unfinished notifications early, and giving DEAD ones another try.
#include "extension/api/arguments.h"
#include "extension/queue/content.h"
#include "extension/queue/transitions.h"

namespace notify::api {
namespace {

using queue::Message;
using queue::Standby;
using queue::Store;
using queue::Transitions;

// Each of these returns nothing if a row changed while it waited, and must then be run again.

std::optional<bool> drop_standbys(Store& store, const std::string& user_id,
                                  const core::Digest& key) {
  bool found = false;
  for (auto& scan = store.standbys.seek(Standby::kByEvent, user_id, key);
       const auto standby = scan.next(); found = true) {
    if (!store.standbys.remove(*standby)) return std::nullopt;
  }
  return found;
}

std::optional<bool> cancel_queued(Transitions& transitions, const std::string& user_id,
                                  const core::Digest& key) {
  Store& store = transitions.store;
  auto message = store.messages.seek(Message::kByEvent, user_id, key).next();
  auto work = message ? store.work.find(message->id) : std::nullopt;
  if (!message || !work) return false;
  if (!transitions.cancel(*work)) return std::nullopt;
  while (message) {
    message->key_digest.reset();
    if (store.messages.update(*message)) break;
    store.refresh();
    message = store.messages.find(work->id);
  }
  return true;
}

bool cancel(const std::string& user_id, const core::Digest& key) {
  Store store{pg::Wait::kForRowsToo};
  Transitions transitions{store};
  for (bool dropped = false;; store.refresh()) {
    const auto standbys = drop_standbys(store, user_id, key);
    if (!standbys) continue;
    dropped |= *standbys;
    const auto queued = cancel_queued(transitions, user_id, key);
    if (!queued) continue;
    transitions.flush();
    // A copy that stood by for a notification which has gone out was only a duplicate.
    return *queued || (dropped && !store.messages.seek(Message::kByEvent, user_id, key).has_next());
  }
}

// Applies `change` to each id, passing over rows that are busy. Returns how many it changed.
template <typename Change>
std::int64_t change_rows(const pg::Arguments& args, Change change) {
  Store store{pg::Wait::kForTables};
  store.work.lock_to_write();
  store.outcomes.lock_to_write();
  Transitions transitions{store};
  std::int64_t changed = 0;
  for (const auto id : args.get<std::vector<std::int64_t>>(0)) changed += change(transitions, id);
  transitions.flush();
  return changed;
}

bool stop_row(Transitions& transitions, std::int64_t id) {
  auto work = transitions.store.work.find(id);
  return work && work->state != queue::State::kSending && transitions.cancel(*work);
}

bool revive_row(Transitions& transitions, std::int64_t id) {
  const auto outcome = transitions.store.outcomes.find(id);
  const auto message = transitions.store.messages.find(id);
  return outcome && message && outcome->status == core::Status::kDead &&
         queue::defect_of(*message).empty() && transitions.revive(*outcome, *message);
}

}  // namespace
}  // namespace notify::api

NOTIFY_SQL_FUNCTION(notify_cancel) {
  using namespace notify;
  const auto key = core::digest(api::required_text(args, 1, "event_key"));
  const auto user_id = api::user_id_or_none(args, 0);
  return args.result(user_id && api::cancel(*user_id, key));
}

NOTIFY_SQL_FUNCTION(notify_stop_rows) {
  return args.result(notify::api::change_rows(args, notify::api::stop_row));
}

NOTIFY_SQL_FUNCTION(notify_revive_rows) {
  return args.result(notify::api::change_rows(args, notify::api::revive_row));
}
