#include "extension/pg/heap.h"

#include <utility>

namespace notify::pg {
namespace {

bool has_columns(Relation relation, std::span<const Oid> types) {
  TupleDesc columns = RelationGetDescr(relation);
  if (static_cast<std::size_t>(columns->natts) != types.size()) return false;
  for (int i = 0; i < columns->natts; ++i) {
    if (TupleDescAttr(columns, i)->atttypid != types[i]) return false;
  }
  return relation->rd_tableam == GetHeapamTableAmRoutine();
}

}  // namespace

Heap::~Heap() {
  if (is_unwinding()) return;
  if (writer_) Writer::close(std::move(writer_));
  if (relation_ != nullptr) table_close(relation_, NoLock);
}

Relation Heap::relation() {
  if (relation_ == nullptr) open(AccessShareLock);
  return relation_;
}

void Heap::open(LOCKMODE mode) {
  if (relation_ != nullptr) return access_.lock(RelationGetRelid(relation_), mode);
  const Oid id = relation_id(name_);
  access_.lock(id, mode);
  relation_ = call([&] { return try_relation_open(id, NoLock); });
  if (relation_ == nullptr || !has_columns(relation_, types_)) {
    throw Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                std::string{"table notify_ext."} + name_ +
                    " is not as version " NOTIFY_VERSION " of the library expects",
                "After an upgrade, restart the server and run ALTER EXTENSION notify_ext UPDATE. "
                "Do not alter the extension's columns.");
  }
}

bool Heap::is_unused() {
  if (!unused_) {
    Relation table = relation();
    access_.snapshot();  // first, so that any row that it shows is in a page that is counted
    unused_ = call([&] { return RelationGetNumberOfBlocks(table) == 0; });
  }
  return *unused_;
}

void Heap::lock_to_write() {
  if (may_write_) return;
  call([] {
    PreventCommandIfReadOnly("a write to notify_ext");
    PreventCommandIfParallelMode("a write to notify_ext");
  });
  open(RowExclusiveLock);
  may_write_ = true;
  unused_ = false;
}

void Heap::prepare_to_write() {
  if (writer_) return;
  lock_to_write();
  writer_ = Writer::open(relation_, access_);
}

ItemPointerData Heap::insert() {
  call([&] {
    table_tuple_insert(relation_, writer_->staged, GetCurrentCommandId(true), 0, nullptr);
    MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer_->executor));
    shim::insert_index_entries(writer_->target, writer_->staged, writer_->executor, nullptr);
    MemoryContextSwitchTo(outer);
  });
  return writer_->staged->tts_tid;
}

std::optional<ItemPointerData> Heap::insert_if_unique() {
  bool conflict = false;
  call([&] {
    const TransactionId transaction = GetCurrentTransactionId();
    const uint32 token = SpeculativeInsertionLockAcquire(transaction);
    table_tuple_insert_speculative(relation_, writer_->staged, GetCurrentCommandId(true), 0,
                                   nullptr, token);
    MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer_->executor));
    shim::insert_index_entries(writer_->target, writer_->staged, writer_->executor, &conflict);
    MemoryContextSwitchTo(outer);
    table_tuple_complete_speculative(relation_, writer_->staged, token, !conflict);
    SpeculativeInsertionLockRelease(transaction);
  });
  if (conflict) return std::nullopt;
  return writer_->staged->tts_tid;
}

std::optional<ItemPointerData> Heap::update(ItemPointerData old) {
  using shim::Updated;
  const Updated result = call([&] {
    CommandCounterIncrement();  // the old row may be our own
    MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer_->executor));
    const Updated updated =
        shim::update_row(relation_, &old, writer_->staged, access_.waits_for_rows());
    if (updated == Updated::kNeedsIndexes) writer_->index_new_version();
    if (updated == Updated::kNeedsSummaries) {
      shim::index_update(writer_->target, writer_->staged, writer_->executor, true);
    }
    MemoryContextSwitchTo(outer);
    return updated;
  });
  if (result == Updated::kNot) return std::nullopt;
  return writer_->staged->tts_tid;
}

bool Heap::remove(ItemPointerData row) {
  lock_to_write();
  return call([&] {
    CommandCounterIncrement();
    TM_FailureData failure;
    return table_tuple_delete(relation_, &row, GetCurrentCommandId(true), InvalidSnapshot,
                              InvalidSnapshot, access_.waits_for_rows(), &failure, false) == TM_Ok;
  });
}

Cursor::~Cursor() {
  if (is_unwinding()) return;
  end();
  if (slot_ != nullptr) ExecDropSingleTupleTableSlot(slot_);
  if (index_ != nullptr) index_close(index_, NoLock);
}

void Cursor::end() {
  if (by_index_ != nullptr) index_endscan(by_index_);
  if (whole_ != nullptr) table_endscan(whole_);
  by_index_ = nullptr;
  whole_ = nullptr;
}

void Cursor::begin(int keys) {
  Access& access = heap_.access();
  if (by_index_ != nullptr && by_index_->numberOfKeys == keys &&
      snapshot_number_ == access.snapshot_number()) {
    return;
  }
  Relation table = heap_.relation();
  if (index_name_ != nullptr && index_ == nullptr) {
    if (access.waits_for_rows()) heap_.lock_to_write();
    // By name and under the table's lock: REINDEX CONCURRENTLY gives an index a new id.
    const Oid id = relation_id(index_name_);
    access.lock(id, AccessShareLock);
    index_ = call([&] { return index_open(id, NoLock); });
  }
  Snapshot snapshot = own_snapshot_ != nullptr ? own_snapshot_ : access.snapshot();
  snapshot_number_ = access.snapshot_number();
  // A scan under an ordinary snapshot would take predicate locks, and another transaction could
  // then fail for having recorded. So it reads every version, and next() does the choosing.
  if (own_snapshot_ == nullptr && IsolationIsSerializable()) {
    filter_ = snapshot;
    snapshot = SnapshotAny;
  }
  call([&] {
    end();
    if (slot_ == nullptr) slot_ = table_slot_create(table, nullptr);
    if (index_ != nullptr) {
      by_index_ = shim::begin_index_scan(table, index_, snapshot, keys);
    } else {
      whole_ = table_beginscan(table, snapshot, 0, nullptr);
    }
  });
}

void Cursor::seek(std::span<ScanKeyData> keys) {
  const int count = static_cast<int>(keys.size());
  begin(count);
  if (by_index_ != nullptr) call([&] { index_rescan(by_index_, keys.data(), count, nullptr, 0); });
}

TupleTableSlot* Cursor::next(ScanDirection direction) {
  return call([&]() -> TupleTableSlot* {
    Relation table = by_index_ != nullptr ? by_index_->heapRelation : whole_->rs_rd;
    do {
      CHECK_FOR_INTERRUPTS();
      const bool found = by_index_ != nullptr ? index_getnext_slot(by_index_, direction, slot_)
                                              : table_scan_getnextslot(whole_, direction, slot_);
      if (!found) return nullptr;
    } while (filter_ != nullptr && !table_tuple_satisfies_snapshot(table, slot_, filter_));
    slot_getallattrs(slot_);
    return slot_;
  });
}

TupleTableSlot* Cursor::read_on_to(std::int64_t id) {
  constexpr std::uint64_t kLongestStep = 24;
  constexpr int kRunToStart =
      4;  // starting reads a whole index page, which a short run never repays
  if (IsolationIsSerializable()) return nullptr;  // only next() filters such a scan
  const std::uint64_t step = static_cast<std::uint64_t>(id) - std::exchange(last_id_, id);
  const bool same_snapshot =
      run_ < kRunToStart || snapshot_number_ == heap_.access().snapshot_number();
  run_ = step > 0 && step <= kLongestStep && same_snapshot ? run_ + 1 : 0;
  if (run_ < kRunToStart) return nullptr;
  if (run_ == kRunToStart) {
    ScanKeyData key;
    call([&] { ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(id)); });
    begin(1);
    by_index_->xs_want_itup = true;
    seek({&key, 1});
  }
  const bool found = call([&] {
    CHECK_FOR_INTERRUPTS();
    while (index_getnext_tid(by_index_, ForwardScanDirection) != nullptr) {
      bool is_null = false;
      const std::int64_t entry =
          DatumGetInt64(index_getattr(by_index_->xs_itup, 1, by_index_->xs_itupdesc, &is_null));
      if (entry > id) break;
      if (entry < id || !index_fetch_heap(by_index_, slot_)) continue;
      slot_getallattrs(slot_);
      return true;
    }
    return false;
  });
  if (!found) run_ = 0;
  return found ? slot_ : nullptr;
}

bool Cursor::first_entry(std::span<ScanKeyData> keys, Datum* values, bool* nulls) {
  begin(static_cast<int>(keys.size()));
  by_index_->xs_want_itup = true;
  by_index_->ignore_killed_tuples = false;
  seek(keys);
  return call([&] {
    if (index_getnext_tid(by_index_, ForwardScanDirection) == nullptr) return false;
    index_deform_tuple(by_index_->xs_itup, by_index_->xs_itupdesc, values, nulls);
    return true;
  });
}

bool is_changing(TupleTableSlot* row) {
  const uint16 flags =
      reinterpret_cast<BufferHeapTupleTableSlot*>(row)->base.tuple->t_data->t_infomask;
  return (flags & HEAP_XMAX_INVALID) == 0 && !HEAP_XMAX_IS_LOCKED_ONLY(flags);
}

}  // namespace notify::pg
