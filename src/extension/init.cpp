#include "extension/queue/signals.h"
#include "extension/relay/worker.h"
#include "extension/settings.h"

extern "C" {

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init();  // NOLINT(bugprone-reserved-identifier)

void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
  notify::settings::define();
  if (!notify::settings::is_preloaded() || IsBinaryUpgrade) return;
  notify::queue::signals::install();
  notify::relay::register_worker();
}
}
