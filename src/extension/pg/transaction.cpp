#include "extension/pg/transaction.h"

namespace notify::pg {
namespace {

// An index that a DBA has added may call a function, and Postgres takes it that there is a
// snapshot.
void with_snapshot(const std::function<void()>& work) {
  call([] { PushActiveSnapshot(GetTransactionSnapshot()); });
  work();
  PopActiveSnapshot();
}

void set_local(const char* name, const char* value) {
  set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

}  // namespace

void in_worker_transaction(const std::function<void()>& work) {
  MemoryContext outer = CurrentMemoryContext;
  try {
    call([] {
      SetCurrentStatementStartTimestamp();
      StartTransactionCommand();
    });
    with_snapshot(work);
    call([] { CommitTransactionCommand(); });
  } catch (...) {
    const Failure failure = Failure::current();  // the abort frees Postgres's own copy
    HOLD_INTERRUPTS();
    AbortOutOfAnyTransaction();
    RESUME_INTERRUPTS();
    MemoryContextSwitchTo(outer);
    throw Error(failure.sqlstate, failure.message.data(), failure.hint.data());
  }
  MemoryContextSwitchTo(outer);
}

Procedure::Procedure(FunctionCallInfo info)
    : can_commit_(info->context != nullptr && IsA(info->context, CallContext) &&
                  !castNode(CallContext, info->context)->atomic) {
  call([&] { SPI_connect_ext(can_commit_ ? SPI_OPT_NONATOMIC : 0); });
}

Procedure::~Procedure() {
  if (!is_unwinding()) SPI_finish();
}

void Procedure::in_transaction(const std::function<void()>& work) const {
  call([&] {
    if (can_commit_ && IsolationUsesXactSnapshot()) {
      SPI_commit();  // the level can be set only before a transaction's first snapshot
      XactIsoLevel = XACT_READ_COMMITTED;
    }
    // A push must never go out for a row, or under a cap, that a crash can take back.
    if (synchronous_commit == SYNCHRONOUS_COMMIT_OFF) set_local("synchronous_commit", "on");
    // The only waits are for another sender to add a page to a table.
    if (LockTimeout > 0) set_local("lock_timeout", "0");
  });
  with_snapshot(work);
  if (can_commit_) call([] { SPI_commit(); });
}

bool query_flag(const char* query) {
  return call([&] {
    SPI_connect();
    PushActiveSnapshot(GetTransactionSnapshot());
    if (SPI_execute(query, false, 1) != SPI_OK_SELECT || SPI_processed != 1) {
      elog(ERROR, "no row from: %s", query);
    }
    bool is_null = false;
    const Datum value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
    PopActiveSnapshot();
    SPI_finish();
    return !is_null && DatumGetBool(value);
  });
}

}  // namespace notify::pg
