// notify_erase_user(). It reads the latest committed rows, so that it misses none at REPEATABLE
// READ either.
#include "extension/api/arguments.h"
#include "extension/queue/rows.h"

namespace notify::api {
namespace {

using namespace queue;

// Removes the rows that the index has for `key`, first calling `before` with each. Returns false
// if one changed while it waited, after which a fresh snapshot may show more.
template <typename Row, typename Key, typename Before>
bool remove_all(pg::Table<Row>& table, const char* index, const Key& key, Before before) {
  bool undisturbed = true;
  for (auto& scan = table.seek(index, key); const auto row = scan.next();) {
    undisturbed &= before(*row) && table.remove(*row);
  }
  return undisturbed;
}

template <typename Row, typename Key>
bool remove_all(pg::Table<Row>& table, const char* index, const Key& key) {
  return remove_all(table, index, key, [](const Row&) { return true; });
}

bool remove_messages(Store& store, const std::string& user_id) {
  return remove_all(store.standbys, Standby::kByEvent, user_id) &&
         remove_all(store.messages, Message::kByEvent, user_id, [&](const Message& message) {
           return remove_all(store.work, Work::kKey, message.id) &&
                  remove_all(store.outcomes, Outcome::kKey, message.id) &&
                  remove_all(store.read_marks, ReadMark::kKey, message.id) &&
                  remove_all(store.remnants, Remnant::kKey, message.id);
         });
}

bool remove_the_rest(Store& store, const std::string& user_id) {
  return remove_all(store.digest_windows, DigestWindow::kKey, user_id) &&
         remove_all(store.digest_members, DigestMember::kByWindow, user_id) &&
         remove_all(store.usage, Usage::kKey, user_id) &&
         remove_all(store.devices, Device::kByUser, user_id) &&
         remove_all(store.preferences, Preference::kKey, user_id) &&
         remove_all(store.profiles, Profile::kKey, user_id);
}

}  // namespace
}  // namespace notify::api

NOTIFY_SQL_FUNCTION(notify_erase_user) {
  using namespace notify;
  const std::string user_id = api::user_id(args, 0);
  queue::Store store{pg::Wait::kForRowsToo};
  // Once we hold the user's unfinished rows, no claim can add a counter or a digest for them.
  while (!api::remove_messages(store, user_id)) store.refresh();
  do {
    store.refresh();
  } while (!api::remove_the_rest(store, user_id));
  PG_RETURN_VOID();
}
