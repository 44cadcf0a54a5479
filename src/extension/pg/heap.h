// One of our tables, reached without SQL: a write can then refuse to wait, and no plan can go bad
// as a queue swings between empty and full. Indexes are kept by the executor's own code, so a DBA's
// index, or one being rebuilt, stays right. Triggers, constraints and grants are not consulted.
#pragma once

#include <span>

#include "extension/pg/access.h"
#include "extension/pg/writer.h"

namespace notify::pg {

class Heap {
 public:
  // Opens on first use. Refuses a table whose columns are not of `types`.
  Heap(Access& access, const char* name, std::span<const Oid> types)
      : access_(access), name_(name), types_(types) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  Access& access() { return access_; }
  Relation relation();
  // True only if the table has no page at all, which is cheaper to learn than any lookup.
  bool is_unused();

  // Whoever waits for locks takes this one before reading an index. REINDEX holds off writers and
  // then waits for the index's readers, so the other order deadlocks.
  void lock_to_write();

  // Stages the row that the next insert or update writes. `fill` runs inside call().
  template <typename Fill>
  void stage(Fill&& fill) {
    prepare_to_write();
    call([&] {
      ExecClearTuple(writer_->staged);
      ResetPerTupleExprContext(writer_->executor);
      MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer_->executor));
      fill(writer_->staged->tts_values, writer_->staged->tts_isnull);
      MemoryContextSwitchTo(outer);
      ExecStoreVirtualTuple(writer_->staged);
    });
  }

  // Each gives the place of the new row. Nothing means that another transaction got there first.
  ItemPointerData insert();
  std::optional<ItemPointerData> insert_if_unique();           // never waits
  std::optional<ItemPointerData> update(ItemPointerData old);  // not of its identity
  bool remove(ItemPointerData row);

 private:
  void open(LOCKMODE mode);
  void prepare_to_write();

  Access& access_;
  const char* name_;
  std::span<const Oid> types_;
  Relation relation_ = nullptr;
  std::optional<bool> unused_;
  bool may_write_ = false;
  std::unique_ptr<Writer> writer_;
};

// A pass over a table: by the named index, or with none, over all of it.
class Cursor {
 public:
  // `snapshot`, if given, takes the place of the table's own.
  Cursor(Heap& heap, const char* index, Snapshot snapshot = nullptr)
      : heap_(heap), index_name_(index), own_snapshot_(snapshot) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor();

  void seek(std::span<ScanKeyData> keys);
  // The next row with all its columns read, or null.
  TupleTableSlot* next(ScanDirection direction = ForwardScanDirection);
  // For an index on one bigint: the row with this id, if it lies a little past the one asked for
  // last. Reading on is then cheaper than a new descent. Null says nothing about the row.
  TupleTableSlot* read_on_to(std::int64_t id);
  // The index's first entry for `keys`, be its row dead or alive. It takes one descent, however
  // many dead entries await vacuum.
  bool first_entry(std::span<ScanKeyData> keys, Datum* values, bool* nulls);

 private:
  void begin(int keys);
  void end();

  Heap& heap_;
  const char* index_name_;
  Snapshot own_snapshot_;
  Snapshot filter_ = nullptr;
  int snapshot_number_ = 0;
  Relation index_ = nullptr;
  IndexScanDesc by_index_ = nullptr;
  TableScanDesc whole_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  std::int64_t last_id_ = 0;
  int run_ = 0;  // how many ids have come close after one another
};

// Whether another transaction has updated or deleted the row since the snapshot, or is doing so.
bool is_changing(TupleTableSlot* row);

}  // namespace notify::pg
