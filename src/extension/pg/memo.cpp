#include "extension/pg/memo.h"

#include "extension/pg/function.h"

extern "C" {
#include <commands/trigger.h>
#include <utils/inval.h>
}

namespace notify::pg {

std::uint64_t schema_version() {
  static std::uint64_t version = 0;
  if (version == 0) {
    call([] { CacheRegisterRelcacheCallback([](Datum, Oid) { ++version; }, 0); });
    version = 1;
  }
  return version;
}

}  // namespace notify::pg

// A trigger for a table whose rows are remembered per_schema_version().
NOTIFY_SQL_FUNCTION(notify_forget_rows) {
  notify::pg::call([&] {
    if (!CALLED_AS_TRIGGER(args.info())) elog(ERROR, "not called as a trigger");
    CacheInvalidateRelcache(reinterpret_cast<TriggerData*>(args.info()->context)->tg_relation);
    // A backend hears its own news when the command ends, and then again if it rolls back.
    GetCurrentCommandId(true);
    CommandCounterIncrement();
  });
  return PointerGetDatum(nullptr);
}
