#include "extension/queue/intake.h"

#include "extension/pg/memo.h"
#include "extension/queue/content.h"
#include "extension/queue/signals.h"
#include "extension/queue/transitions.h"

namespace notify::queue {
namespace {

constexpr int kStandbysPerBatch = 1000;
// Losing a race takes another look to settle. Losing this many means that it is no race.
constexpr int kMostRaces = 1000;

// A session that has found this many keys free in a row stops looking before it inserts. A wrong
// guess leaves a dead row.
constexpr int kFreeKeysToGuess = 16;

struct Streak {
  std::int64_t free_keys = 0;
};

enum class Key : std::uint8_t { kFree, kTaken, kContested };

// Whether the message is finished, and has held its key for as long as its category asks.
bool has_outlived_key(Store& store, const Message& holder) {
  const auto category = find_latest(store.categories, Category::kKey, holder.category_id);
  if (!category || !category->dedupe_for ||
      pg::clock_now() < holder.created_at + *category->dedupe_for) {
    return false;
  }
  return holder.is_remnant() || find_latest(store.outcomes, Outcome::kKey, holder.id);
}

// A dirty snapshot shows the rows of open transactions too, and names the transaction.
Key probe(Store& store, const Message& message) {
  SnapshotData dirty{};
  InitDirtySnapshot(dirty);
  pg::Scan<Message> scan{store.messages, Message::kByEvent, &dirty};
  scan.seek(message.user_id, message.key_digest.value_or(core::Digest{}));
  auto holder = scan.next();
  if (!holder) return Key::kFree;
  if (TransactionIdIsValid(dirty.xmin) || TransactionIdIsValid(dirty.xmax)) return Key::kContested;
  if (!has_outlived_key(store, *holder)) return Key::kTaken;
  holder->key_digest.reset();
  return store.messages.update(*holder) ? Key::kFree : Key::kContested;
}

std::int64_t next_id() {
  const Oid sequence = pg::relation_id("message_id");
  return pg::call([&] { return nextval_internal(sequence, false); });
}

// Returns what the key was. If it was free, the message now holds it.
Key take_key(Store& store, Found<Message>& message) {
  const std::int64_t streak = std::exchange(pg::per_backend<Streak>().free_keys, 0);
  for (int race = 0; race < kMostRaces; ++race) {
    const Key key = race == 0 && streak >= kFreeKeysToGuess ? Key::kFree : probe(store, message);
    if (key != Key::kTaken && message.id == 0) message.id = next_id();
    if (key != Key::kFree) return key;
    if (!store.messages.insert_if_unique(message)) continue;
    pg::per_backend<Streak>().free_keys = race == 0 ? streak + 1 : 0;
    return key;
  }
  throw pg::Error(ERRCODE_UNIQUE_VIOLATION,
                  "a new row of notify_ext.message breaks a unique index other than its key's",
                  "Drop any unique index added to that table, and check that the sequence "
                  "notify_ext.message_id is past the largest id.");
}

void enqueue(Store& store, const Message& message, const std::string& error) {
  if (error.empty()) {
    store.work.insert(work_for(message));
    signals::announce_due(message.due_at);
  } else {
    Transitions transitions{store};
    transitions.stillbirth(message, error);
    transitions.flush();
  }
}

}  // namespace

optional<std::int64_t> record(Store& store, Message message, const std::string& error) {
  store.messages.lock_to_write();
  Found<Message> row{std::move(message)};
  switch (take_key(store, row)) {
    case Key::kFree:
      enqueue(store, row, error);
      return row.id;
    case Key::kContested:
      store.standbys.insert({row});
      signals::announce_standby();
      break;
    case Key::kTaken:
      break;
  }
  return std::nullopt;
}

StandbyReview::Left StandbyReview::review_batch(Store& store) {
  if (store.standbys.is_unused()) return Left::kNone;
  auto& scan = store.standbys.seek(Standby::kKey, pg::Above{last_id_});
  for (int reviewed = 0; reviewed < kStandbysPerBatch; ++reviewed) {
    const auto standby = scan.next();
    if (!standby) {
      last_id_ = 0;
      return std::exchange(any_waiting_, false) ? Left::kWaiting : Left::kNone;
    }
    last_id_ = standby->id;
    // Removed first, so that a cancel or an erase of the copy cannot be overtaken.
    if (probe(store, *standby) == Key::kContested || !store.standbys.remove(*standby)) {
      any_waiting_ = true;
      continue;
    }
    const Message& message = *standby;
    if (!record(store, message, defect_of(message))) any_waiting_ = true;
  }
  return Left::kUnreviewed;
}

}  // namespace notify::queue
