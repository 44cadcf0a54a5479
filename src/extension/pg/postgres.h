// Every Postgres header that we use, and what differs between versions 15 and 18.
#pragma once

// Before 16, Postgres leaves these empty, and our symbols are hidden by default.
#define PGDLLEXPORT __attribute__((visibility("default")))

extern "C" {
// clang-format off
#include <postgres.h>
// clang-format on

#include <access/genam.h>
#include <access/htup_details.h>
#include <access/itup.h>
#include <access/relation.h>
#include <access/relscan.h>
#include <access/table.h>
#include <access/tableam.h>
#include <access/twophase.h>
#include <access/xact.h>
#include <access/xlog.h>
#include <catalog/index.h>
#include <catalog/namespace.h>
#include <catalog/pg_extension.h>
#include <catalog/pg_type.h>
#include <commands/dbcommands.h>
#include <commands/sequence.h>
#include <common/pg_prng.h>
#include <executor/executor.h>
#include <executor/spi.h>
#include <fmgr.h>
#include <funcapi.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <pgstat.h>
#include <pgtime.h>
#include <postmaster/bgworker.h>
#include <postmaster/interrupt.h>
#include <storage/bufmgr.h>
#include <storage/condition_variable.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lmgr.h>
#include <storage/lwlock.h>
#include <storage/proc.h>
#include <storage/shmem.h>
#include <storage/spin.h>
#include <tcop/tcopprot.h>
#include <tcop/utility.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/json.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
#include <utils/uuid.h>
}

// Postgres renames these, which breaks standard headers that are included later.
#undef snprintf
#undef vsnprintf
#undef sprintf
#undef vsprintf
#undef fprintf
#undef vfprintf
#undef printf
#undef vprintf
#undef strerror
#undef gettext
#undef dgettext
#undef ngettext
#undef dngettext

static_assert(PG_VERSION_NUM >= 150000, "notify_ext needs PostgreSQL 15 or later");

namespace notify::pg::shim {

inline IndexScanDesc begin_index_scan(Relation heap, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 180000
  return index_beginscan(heap, index, snapshot, nullptr, keys, 0);
#else
  return index_beginscan(heap, index, snapshot, keys, 0);
#endif
}

// Keeps its lock.
inline void close_index(Relation index, [[maybe_unused]] IndexInfo* info) {
#if PG_VERSION_NUM >= 170000
  index_insert_cleanup(index, info);
#endif
  index_close(index, NoLock);
}

// With `conflict`, a unique index reports a duplicate there instead of waiting or raising.
inline void insert_index_entries(ResultRelInfo* target, TupleTableSlot* slot, EState* executor,
                                 bool* conflict) {
#if PG_VERSION_NUM >= 160000
  ExecInsertIndexTuples(target, slot, executor, false, conflict != nullptr, conflict, NIL, false);
#else
  ExecInsertIndexTuples(target, slot, executor, false, conflict != nullptr, conflict, NIL);
#endif
}

inline void index_update(ResultRelInfo* target, TupleTableSlot* slot, EState* executor,
                         [[maybe_unused]] bool only_summarizing) {
#if PG_VERSION_NUM >= 160000
  ExecInsertIndexTuples(target, slot, executor, true, false, nullptr, NIL, only_summarizing);
#else
  ExecInsertIndexTuples(target, slot, executor, true, false, nullptr, NIL);
#endif
}

enum class Updated : uint8 { kNot, kInHeapOnly, kNeedsSummaries, kNeedsIndexes };

inline Updated update_row(Relation table, ItemPointer old, TupleTableSlot* slot, bool wait) {
  TM_FailureData failure;
  LockTupleMode mode{};
#if PG_VERSION_NUM >= 160000
  TU_UpdateIndexes indexes = TU_None;
#else
  bool indexes = false;
#endif
  if (table_tuple_update(table, old, slot, GetCurrentCommandId(true), InvalidSnapshot,
                         InvalidSnapshot, wait, &failure, &mode, &indexes) != TM_Ok) {
    return Updated::kNot;
  }
#if PG_VERSION_NUM >= 160000
  if (indexes == TU_Summarizing) return Updated::kNeedsSummaries;
  return indexes == TU_All ? Updated::kNeedsIndexes : Updated::kInHeapOnly;
#else
  return indexes ? Updated::kNeedsIndexes : Updated::kInHeapOnly;
#endif
}

}  // namespace notify::pg::shim
