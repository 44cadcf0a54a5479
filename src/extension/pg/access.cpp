#include "extension/pg/access.h"

#include "extension/pg/memo.h"

namespace notify::pg {
namespace {

constexpr const char* kName = "notify_ext";  // of the extension and of its private schema

// The first few of what it is told, which for recording is all.
template <typename Key, typename Value>
class Notes {
 public:
  Value* find(Key key) {
    const auto end = notes_.begin() + count_;
    const auto found = std::ranges::find(notes_.begin(), end, key, &std::pair<Key, Value>::first);
    return found == end ? nullptr : &found->second;
  }
  void add(Key key, Value value) {
    if (count_ < notes_.size()) notes_[count_++] = {key, value};
  }

 private:
  std::array<std::pair<Key, Value>, 32> notes_;
  std::size_t count_ = 0;
};

using RelationIds = Notes<const char*, Oid>;
using HeldLocks = Notes<Oid, LOCKMASK>;

}  // namespace

Access::Access(Wait wait) : wait_(wait) {}

Access::~Access() {
  if (!is_unwinding()) release_snapshot();
}

Snapshot Access::snapshot() {
  if (snapshot_ == nullptr) {
    snapshot_ = call([] { return RegisterSnapshot(GetLatestSnapshot()); });
    snapshot_->curcid = InvalidCommandId;  // our private copy; this is later than any command
    now_ = clock_now();
  }
  return snapshot_;
}

void Access::refresh() {
  check_for_interrupts();
  release_snapshot();
  ++snapshot_number_;
}

void Access::release_snapshot() {
  if (snapshot_ != nullptr) UnregisterSnapshot(snapshot_);
  snapshot_ = nullptr;
}

core::Instant Access::now() {
  snapshot();
  return now_;
}

Oid relation_id(const char* name) {
  auto& known = per_schema_version<RelationIds>();
  if (const Oid* id = known.find(name)) return *id;
  const Oid id = call([&] { return get_relname_relid(name, get_namespace_oid(kName, true)); });
  if (id == InvalidOid) {
    throw Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                std::string{"notify_ext."} + name + " does not exist",
                "Do not drop or rename the extension's tables and indexes.");
  }
  known.add(name, id);
  return id;
}

void Access::lock(Oid relation, LOCKMODE mode) const {
  auto& held = per_command<HeldLocks>();
  LOCKMASK* modes = held.find(relation);
  if (modes != nullptr && (*modes & LOCKBIT_ON(mode)) != 0) return;
  if (wait_ != Wait::kNever) {
    call([&] { LockRelationOid(relation, mode); });
  } else if (!call([&] { return ConditionalLockRelationOid(relation, mode); })) {
    throw Error(ERRCODE_LOCK_NOT_AVAILABLE, "a table of notify_ext is locked",
                "Delivery goes on when the lock is released.");
  }
  if (modes != nullptr) {
    *modes |= LOCKBIT_ON(mode);
  } else {
    held.add(relation, LOCKBIT_ON(mode));
  }
}

bool is_installed() {
  const char* version = call([]() -> const char* {
    Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
                CStringGetDatum(kName));
    SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, nullptr, 1, &key);
    const char* found = nullptr;
    if (HeapTuple row = systable_getnext(scan); row != nullptr) {
      bool is_null = false;
      found = TextDatumGetCString(
          heap_getattr(row, Anum_pg_extension_extversion, RelationGetDescr(extensions), &is_null));
    }
    systable_endscan(scan);
    table_close(extensions, AccessShareLock);
    return found;
  });
  if (version == nullptr) return false;
  if (std::string_view{version} == NOTIFY_VERSION) return true;
  throw Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              "the notify_ext library is version " NOTIFY_VERSION
              ", but the extension in this database is version " +
                  std::string{version},
              "Restart the server to load a newer library, then run ALTER EXTENSION notify_ext "
              "UPDATE.");
}

}  // namespace notify::pg
