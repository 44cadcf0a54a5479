// Checking templates, and showing a notification's text outside a push.
#include "core/locale.h"
#include "extension/pg/function.h"
#include "extension/queue/composer.h"
#include "extension/queue/recipient.h"
#include "extension/settings.h"

using namespace notify;

NOTIFY_SQL_FUNCTION(notify_locale) {
  return args.result(core::canonical_locale(args.get<std::string_view>(0)));
}

NOTIFY_SQL_FUNCTION(notify_check_template) {
  const core::TextTemplate checked{args.get<std::string_view>(0), args.get<std::string_view>(1),
                                   args.get<std::string>(2)};
  PG_RETURN_VOID();
}

NOTIFY_SQL_FUNCTION(notify_text_of) {
  queue::Store store{pg::Wait::kForTables};
  queue::Content content;
  if (const auto message = store.messages.find(args.get<std::int64_t>(0))) {
    const auto user = queue::recipient(store, message->user_id, settings::time_zone());
    content = queue::Composer{store}.compose(*message, user.locale,
                                             args.get<std::optional<std::int32_t>>(1));
  }
  return args.row(queue::unless_empty(content.title), queue::unless_empty(content.body));
}
