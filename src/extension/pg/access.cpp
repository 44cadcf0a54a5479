#include "extension/pg/access.h"

#include "extension/pg/command.h"

namespace notify::pg {
namespace {

constexpr const char* kName = "notify_ext";  // of the extension and of its private schema

struct Known {
  const char* name;
  Oid id;
  LOCKMASK locks = 0;
};

struct KnownRelations {
  std::array<Known, 16> entries;
  std::size_t count = 0;

  template <typename Key>
  Known* find(Key Known::* member, Key key) {
    const auto end = entries.begin() + count;
    const auto found = std::ranges::find(entries.begin(), end, key, member);
    return found == end ? nullptr : &*found;
  }
};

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

Oid Access::relation_id(const char* name) {
  auto& known = per_command<KnownRelations>();
  if (const Known* entry = known.find(&Known::name, name)) return entry->id;
  const Oid id = call([&] {
    if (schema_ == InvalidOid) schema_ = get_namespace_oid(kName, true);
    return get_relname_relid(name, schema_);
  });
  if (id == InvalidOid) {
    throw Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                std::string{"notify_ext."} + name + " does not exist",
                "Do not drop or rename the extension's tables and indexes.");
  }
  if (known.count < known.entries.size()) known.entries[known.count++] = {name, id};
  return id;
}

void Access::lock(Oid relation, LOCKMODE mode) const {
  Known* entry = per_command<KnownRelations>().find(&Known::id, relation);
  if (entry != nullptr && (entry->locks & LOCKBIT_ON(mode)) != 0) return;
  if (wait_ != Wait::kNever) {
    call([&] { LockRelationOid(relation, mode); });
  } else if (!call([&] { return ConditionalLockRelationOid(relation, mode); })) {
    throw Error(ERRCODE_LOCK_NOT_AVAILABLE, "a table of notify_ext is locked",
                "Delivery goes on when the lock is released.");
  }
  if (entry != nullptr) entry->locks |= LOCKBIT_ON(mode);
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
