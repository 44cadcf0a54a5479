// notify_record()
#include <map>

#include "core/content.h"
#include "core/names.h"
#include "extension/api/arguments.h"
#include "extension/pg/json.h"
#include "extension/pg/memo.h"
#include "extension/queue/composer.h"
#include "extension/queue/intake.h"
#include "extension/queue/routing.h"

extern "C" {
#include <access/detoast.h>
}

namespace notify::api {
namespace {

using queue::unless_empty;
using std::optional;

enum Argument : std::uint8_t {
  kUserId,
  kCategory,
  kEventKey,
  kTitle,
  kBody,
  kData,
  kSendAt,
  kExpiresAt,
  kSilent,
  kOptions,
  kCampaign,
  kTemplate,
  kVars,
  kThread,
};

constexpr std::size_t kCallBytes = 1 << 20;

// By the values' headers, before any is read.
void check_size(const pg::Arguments& args) {
  std::size_t bytes = 0;
  for (const int index : {kCategory, kEventKey, kTitle, kBody, kData, kOptions, kCampaign,
                          kTemplate, kVars, kThread}) {
    if (!args.is_null(index)) bytes += toast_raw_datum_size(args.datum(index)) - VARHDRSZ;
  }
  if (bytes <= kCallBytes) return;
  throw pg::Error(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                  "the arguments of notify_record() are larger than 1 MiB",
                  "A push holds 4 kB. Send an id, and let the app fetch the rest.");
}

// The categories that this session has named, as it spelt them. A category keeps its id.
struct CategoryIds : std::map<std::string, std::int32_t, std::less<>> {};
constexpr std::size_t kMostCategoryIds = 100;

struct LastTemplate {
  optional<std::string> given;
  std::string found;
};

std::int32_t read_category(const pg::Arguments& args, queue::Store& store) {
  const std::string_view name = required_text(args, kCategory, "category");
  auto& ids = pg::per_schema_version<CategoryIds>();
  if (const auto known = ids.find(name); known != ids.end()) return known->second;
  const std::int32_t id = queue::category_named(store, name).id;
  if (ids.size() < kMostCategoryIds && name.size() <= core::kNameBytes) ids.emplace(name, id);
  return id;
}

void read_template(const pg::Arguments& args, queue::Store& store, queue::Message& message) {
  message.vars = pg::object_or_none(args.get<optional<pg::Json>>(kVars), "vars");
  if (args.is_null(kTemplate)) {
    if (!message.vars) return;
    throw pg::Error(ERRCODE_INVALID_PARAMETER_VALUE, "vars were given without a template",
                    "Name a template. Values for the app go in data.");
  }
  if (!args.is_null(kTitle) || !args.is_null(kBody)) {
    throw pg::Error(ERRCODE_INVALID_PARAMETER_VALUE,
                    "both a template and a title or body were given",
                    "Pass one or the other. A template's default text has the locale '*'.");
  }
  const auto name = args.get<std::string_view>(kTemplate);
  auto& last = pg::per_command<LastTemplate>();
  if (name != last.given) {
    last.found = queue::template_named(store, name);
    last.given = name;
  }
  message.template_name = last.found;
}

optional<std::int64_t> record(const pg::Arguments& args) {
  pg::call([] { PreventCommandIfReadOnly("notify_record()"); });
  check_size(args);
  queue::Store store{pg::Wait::kForTables};

  queue::Message message;
  message.category_id = read_category(args, store);
  message.event_key = required_text(args, kEventKey, "event_key");
  message.key_digest = core::digest(message.event_key);
  message.campaign = label(args, kCampaign, "campaign");
  message.silent = args.get<bool>(kSilent);
  message.data = pg::object_or_none(args.get<optional<pg::Json>>(kData), "data");
  if (const auto options = pg::object_or_none(args.get<optional<pg::Json>>(kOptions), "options")) {
    message.options = pg::to_text(*options);
  }
  read_template(args, store, message);
  message.thread = unless_empty(args.get<std::string>(kThread));
  queue::Content content = queue::fit_to_record(message, args.get<std::string_view>(kTitle),
                                                args.get<std::string_view>(kBody));
  message.title = unless_empty(std::move(content.title));
  message.body = unless_empty(std::move(content.body));
  message.options = unless_empty(std::move(content.options));

  message.created_at = pg::clock_now();
  message.due_at = std::max(message.created_at, args.get<core::Instant>(kSendAt));
  message.expires_at = args.get<optional<core::Instant>>(kExpiresAt);

  auto user_id = user_id_or_none(args, kUserId);
  if (!user_id) {
    pg::report(WARNING, "notify_record() recorded nothing, as user_id is NULL or empty");
    return std::nullopt;
  }
  message.user_id = std::move(*user_id);

  const auto id = queue::record(store, std::move(message), content.error);
  if (id && !content.error.empty()) {
    pg::report(WARNING, "notification " + std::to_string(*id) + " is DEAD, as " + content.error,
               "It is listed in notify_dead.");
  }
  return id;
}

}  // namespace
}  // namespace notify::api

NOTIFY_SQL_FUNCTION(notify_record) {
  return args.result(notify::api::record(args));
}
