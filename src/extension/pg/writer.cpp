#include "extension/pg/writer.h"

#include <algorithm>

namespace notify::pg {
namespace {

// Recording writes to two tables or three, and so do claim and settle, as a rule.
using Spares = std::array<std::unique_ptr<Writer>, 4>;

}  // namespace

std::unique_ptr<Writer> Writer::open(Relation table, const Access& access) {
  for (auto& spare : per_schema_version<Spares>()) {
    if (!spare || spare->table_ != RelationGetRelid(table)) continue;
    auto writer = std::move(spare);
    // By its own version, as news of an index may have come while it was in use.
    if (writer->schema_version_ != schema_version()) break;
    if (const auto command = writer->bound_to_; command && !command->is_current()) break;
    writer->reopen(table, access);
    return writer;
  }
  auto writer = std::make_unique<Writer>();
  writer->build(table);
  return writer;
}

void Writer::close(std::unique_ptr<Writer> writer) noexcept {
  bool reusable = true;
  for (int i = 0; i < writer->target->ri_NumIndices; ++i) {
    IndexInfo* info = writer->target->ri_IndexRelationInfo[i];
    reusable &= info->ii_AmCache == nullptr;  // that of GIN and others points into the open index
    if (info->ii_Expressions != NIL || info->ii_Predicate != NIL) {
      writer->bound_to_ = Command::current();
    }
    shim::close_index(writer->target->ri_IndexRelationDescs[i], info);
  }
  auto& spares = per_backend<Spares>();
  const auto free = std::ranges::find_if(spares, [](const auto& spare) { return !spare; });
  if (reusable && free != spares.end()) *free = std::move(writer);
}

Writer::~Writer() {
  if (executor != nullptr) MemoryContextDelete(executor->es_query_cxt);
}

void Writer::build(Relation table) {
  table_ = RelationGetRelid(table);
  schema_version_ = schema_version();
  call([&] {
    MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
    executor = CreateExecutorState();
    MemoryContextSwitchTo(executor->es_query_cxt);
    target = makeNode(ResultRelInfo);
    InitResultRelInfo(target, table, 0, nullptr, 0);
    ExecOpenIndices(target, false);
    // A copy, as a slot would pin the table's own.
    staged = MakeSingleTupleTableSlot(CreateTupleDescCopy(RelationGetDescr(table)), &TTSOpsVirtual);
    MemoryContextSwitchTo(outer);
  });
  for (int i = 0; i < target->ri_NumIndices; ++i) {
    indexes_.push_back(RelationGetRelid(target->ri_IndexRelationDescs[i]));
  }
}

void Writer::reopen(Relation table, const Access& access) {
  target->ri_RelationDesc = table;
  for (const Oid index : indexes_) access.lock(index, RowExclusiveLock);
  call([&] {
    for (std::size_t i = 0; i < indexes_.size(); ++i) {
      target->ri_IndexRelationDescs[i] = index_open(indexes_[i], NoLock);
    }
  });
}

// The old version kept the identity ours. Checking it again would read every earlier version,
// and an old snapshot anywhere keeps them all.
void Writer::index_new_version() const {
  Relation table = target->ri_RelationDesc;
  const auto place = std::ranges::find(indexes_, RelationGetReplicaIndex(table)) - indexes_.begin();
  IndexInfo* identity =
      place < std::ssize(indexes_) ? target->ri_IndexRelationInfo[place] : nullptr;
  if (identity == nullptr || !identity->ii_ReadyForInserts) {
    return shim::index_update(target, staged, executor, false);
  }
  std::array<Datum, INDEX_MAX_KEYS> values;
  std::array<bool, INDEX_MAX_KEYS> nulls;
  FormIndexDatum(identity, staged, executor, values.data(), nulls.data());
  index_insert(target->ri_IndexRelationDescs[place], values.data(), nulls.data(), &staged->tts_tid,
               table, UNIQUE_CHECK_NO, true, identity);
  identity->ii_ReadyForInserts = false;  // so that the executor passes over it
  shim::index_update(target, staged, executor, false);
  identity->ii_ReadyForInserts = true;
}

}  // namespace notify::pg
