// What schedules need from C++: the timetable's rules, who is calling, and running as a role.
#include "core/schedule.h"

#include "core/names.h"
#include "extension/api/arguments.h"
#include "extension/settings.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <catalog/pg_proc.h>
#include <nodes/makefuncs.h>
#include <parser/parse_func.h>
#include <utils/plancache.h>
#include <utils/syscache.h>
}

using namespace notify;

namespace {

// The first three arguments: microseconds since midnight, an interval, and ISO days of the week.
core::Timetable timetable_of(const pg::Arguments& args) {
  core::Timetable timetable;
  for (const auto time : args.get<std::vector<std::int64_t>>(0)) timetable.at.emplace_back(time);
  timetable.every = args.get<core::Duration>(1);
  if (!args.is_null(2)) timetable.days.reset();
  for (const auto day : args.get<std::vector<std::int64_t>>(2)) timetable.days.set(day - 1);
  return timetable;
}

// Whatever is between this and leave() has the rights of `role`. An abort leaves too.
struct Identity {
  static Identity enter(Oid role, int restrictions) {
    Identity outer{};
    GetUserIdAndSecContext(&outer.user, &outer.context);
    SetUserIdAndSecContext(role, outer.context | SECURITY_LOCAL_USERID_CHANGE | restrictions);
    outer.settings_level = NewGUCNestLevel();
    return outer;
  }

  void leave() const {
    AtEOXact_GUC(false, settings_level);
    SetUserIdAndSecContext(user, context);
  }

  Oid user;
  int context;
  int settings_level;
};

Oid owner_of(Oid function) {
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (row == nullptr) elog(ERROR, "cache lookup failed for function %u", function);
  const Oid owner = reinterpret_cast<Form_pg_proc>(GETSTRUCT(row))->proowner;
  ReleaseSysCache(row);
  return owner;
}

void pin(const char* setting, const char* value) {
  set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

// Runs `work` as the role, with the search_path and in the zone, of the first three arguments.
// Postgres refuses SET ROLE in a restricted operation, and nearly all that could leave code behind
// for the session's own user to run. The exception is temporary objects other than tables.
template <typename Work>
void as_creator(const pg::Arguments& args, Work&& work) {
  const auto path = args.get<std::string>(1);
  const std::string search_path = core::trim(path).empty() ? "pg_temp" : path + ", pg_temp";
  const auto zone = args.get<std::string>(2);
  pg::call([&] {
    if (!superuser()) elog(ERROR, "only notify_ext itself may act for a schedule's creator");
    const Identity outer =
        Identity::enter(DatumGetObjectId(args.datum(0)), SECURITY_RESTRICTED_OPERATION);
    pin("search_path", search_path.c_str());
    pin("TimeZone", zone.c_str());
    pin("DateStyle", "ISO, MDY");
    pin("IntervalStyle", "postgres");
    pin("standard_conforming_strings", "on");
    pin("row_security", "on");
    constexpr int kUsedTemp = XACT_FLAGS_ACCESSEDTEMPNAMESPACE;
    const int used_temp_before = MyXactFlags & kUsedTemp;
    MyXactFlags &= ~kUsedTemp;
    SPI_connect();
    work();
    SPI_finish();
    if ((MyXactFlags & kUsedTemp) != 0) {
      ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
              errmsg("a scheduled command cannot use temporary objects"));
    }
    MyXactFlags |= used_temp_before;
    outer.leave();
  });
}

// Rows are thrown away as they come, so a query over any audience takes no memory.
void execute(const char* command, Datum scheduled_at) {
  SPIExecuteOptions options{};
  options.dest = None_Receiver;
  options.params = makeParamList(1);
  options.params->params[0] = {scheduled_at, false, PARAM_FLAG_CONST, TIMESTAMPTZOID};
  const int result = SPI_execute_extended(command, &options);
  if (result < 0) elog(ERROR, "the command cannot run: %s", SPI_result_code_string(result));
}

// PL/pgSQL compiles a whole block before it runs any of it, and this one returns at once.
void compile(const DoStmt* block) {
  std::string_view body;
  for (int i = 0; i < list_length(block->args); ++i) {
    const DefElem* option = list_nth_node(DefElem, block->args, i);
    const std::string_view value = strVal(option->arg);
    if (std::string_view{option->defname} == "as") {
      body = core::trim(value);
    } else if (value != "plpgsql") {
      return;
    }
  }
  if (body.ends_with(';')) body.remove_suffix(1);
  // Compiler options and closing comments cannot be wrapped like this.
  if (body.starts_with('#') || body.size() < 3 || pg_strncasecmp(&body.back() - 2, "end", 3) != 0) {
    return;
  }
  const char* wrapped = psprintf("BEGIN RETURN; %s; END", pnstrdup(body.data(), body.size()));
  execute(psprintf("DO %s", quote_literal_cstr(wrapped)), 0);
}

// Resolves every name in the command. With `plan_for`, also plans it, which checks privileges.
void check(const char* command, NullableDatum plan_for) {
  Oid parameter = TIMESTAMPTZOID;
  List* statements = SPI_plan_get_plan_sources(SPI_prepare(command, 1, &parameter));
  if (statements == NIL) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("command is empty"));
  }
  for (int i = 0; i < list_length(statements); ++i) {
    const RawStmt* raw = static_cast<CachedPlanSource*>(list_nth(statements, i))->raw_parse_tree;
    const Node* node = raw->stmt;
    if (IsA(node, DoStmt)) {
      compile(reinterpret_cast<const DoStmt*>(node));
    } else if (IsA(node, SelectStmt) || IsA(node, InsertStmt) || IsA(node, UpdateStmt) ||
               IsA(node, DeleteStmt) || IsA(node, MergeStmt)) {
      if (plan_for.isnull) continue;
      const char* start = command + raw->stmt_location;
      const char* text = raw->stmt_len > 0 ? pnstrdup(start, raw->stmt_len) : start;
      execute(psprintf("EXPLAIN %s", text), plan_for.value);
    } else if (!IsA(node, CallStmt)) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("a schedule cannot run %s", CreateCommandName(raw->stmt)),
              errhint("Use SELECT, INSERT, UPDATE, DELETE, MERGE, CALL or DO. "
                      "A run is one transaction."));
    }
  }
}

}  // namespace

// Like SECURITY DEFINER, but the body is told who called, in a way that no caller can forge. It is
// the function of the same name in schema notify_ext, with the role and its search_path in front.
NOTIFY_SQL_FUNCTION(notify_with_caller) {
  return pg::call([&] {
    FunctionCallInfo outer = args.info();
    const Oid self = outer->flinfo->fn_oid;
    List* name =
        lappend(lappend(NIL, makeString(pstrdup("notify_ext"))), makeString(get_func_name(self)));
    const auto count = static_cast<short>(outer->nargs + 2);
    auto* inner = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(count)));
    inner->args[0].value = ObjectIdGetDatum(GetUserId());
    inner->args[1].value = CStringGetTextDatum(namespace_search_path);
    for (int i = 0; i < outer->nargs; ++i) inner->args[i + 2] = outer->args[i];

    const Identity caller = Identity::enter(owner_of(self), 0);
    FmgrInfo body;
    fmgr_info(LookupFuncName(name, -1, nullptr, false), &body);
    InitFunctionCallInfoData(*inner, &body, count, DEFAULT_COLLATION_OID, nullptr,
                             outer->resultinfo);
    const Datum result = FunctionCallInvoke(inner);
    outer->isnull = inner->isnull;
    caller.leave();
    return result;
  });
}

// The role that the session has set, seen from inside a definer's function. A scheduled command
// runs in a session that is not its own, and gets NULL.
NOTIFY_SQL_FUNCTION(notify_session_role) {
  args.info()->isnull = InSecurityRestrictedOperation();
  return ObjectIdGetDatum(GetOuterUserId());
}

NOTIFY_SQL_FUNCTION(notify_check_command) {
  const auto command = args.get<std::string>(3);
  as_creator(args, [&] { check(command.c_str(), args.info()->args[4]); });
  PG_RETURN_VOID();
}

NOTIFY_SQL_FUNCTION(notify_run_command) {
  const auto command = args.get<std::string>(3);
  as_creator(args, [&] {
    // At commit a deferred trigger would run as the session's user, so Postgres would refuse it.
    execute("SET CONSTRAINTS ALL IMMEDIATE", 0);
    execute(command.c_str(), args.datum(4));
  });
  PG_RETURN_VOID();
}

NOTIFY_SQL_FUNCTION(notify_schedule_zone) {
  return args.result(
      (args.is_null(0) ? settings::time_zone() : pg::Zone{args.get<std::string_view>(0)}).name());
}

NOTIFY_SQL_FUNCTION(notify_next_run) {
  const pg::Zone zone{args.get<std::string_view>(3)};
  return args.result(core::next_run(timetable_of(args), zone, args.get<core::Instant>(4)));
}

NOTIFY_SQL_FUNCTION(notify_due_run) {
  const pg::Zone zone{args.get<std::string_view>(3)};
  const core::DueRun due = core::due_run(timetable_of(args), zone, args.get<core::Instant>(4),
                                         args.get<core::Duration>(5), args.get<core::Instant>(6));
  return args.row(due.run, due.missed, due.next);
}
