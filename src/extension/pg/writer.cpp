#include "extension/pg/writer.h"

#include <algorithm>

#include "extension/pg/command.h"

namespace notify::pg {
namespace {

// Recording writes to two tables, or three.
using Spares = std::array<std::unique_ptr<Writer>, 3>;

}  // namespace

std::unique_ptr<Writer> Writer::open(Relation table) {
  for (auto& spare : per_command<Spares>()) {
    if (!spare || spare->table_ != RelationGetRelid(table)) continue;
    auto writer = std::move(spare);
    writer->reopen(table);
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
    shim::close_index(writer->target->ri_IndexRelationDescs[i], info);
  }
  auto& spares = per_command<Spares>();
  const auto free = std::ranges::find_if(spares, [](const auto& spare) { return !spare; });
  if (reusable && free != spares.end()) *free = std::move(writer);
}

Writer::~Writer() {
  if (executor != nullptr) MemoryContextDelete(executor->es_query_cxt);
}

void Writer::build(Relation table) {
  table_ = RelationGetRelid(table);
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

void Writer::reopen(Relation table) {
  target->ri_RelationDesc = table;
  call([&] {
    for (std::size_t i = 0; i < indexes_.size(); ++i) {
      target->ri_IndexRelationDescs[i] = index_open(indexes_[i], NoLock);
    }
  });
}

}  // namespace notify::pg
