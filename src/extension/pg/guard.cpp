#include "extension/pg/guard.h"

#include <cstring>
#include <new>

#include "core/content.h"

namespace notify::pg {
namespace {

Failure describe(int sqlstate, const char* message, const char* hint = "") {
  Failure failure{nullptr, sqlstate, {}, {}};
  copy_text(failure.message, message);
  copy_text(failure.hint, hint);
  return failure;
}

}  // namespace

void copy_text(std::array<char, 512>& to, const char* text) {
  const auto most = static_cast<int>(strnlen(text, to.size() - 1));
  const int length = pg_encoding_verifymbstr(PG_UTF8, text, most);
  std::memcpy(to.data(), text, length);
  to[length] = '\0';
}

Failure Failure::current() noexcept {
  try {
    throw;
  } catch (const PostgresError& error) {
    Failure failure = describe(error.data->sqlerrcode, error.what());
    failure.from_postgres = error.data;
    return failure;
  } catch (const Error& error) {
    return describe(error.sqlstate, error.what(), error.hint.c_str());
  } catch (const core::UsageError& error) {
    return describe(ERRCODE_INVALID_PARAMETER_VALUE, error.what(), error.hint.c_str());
  } catch (const std::bad_alloc&) {
    return describe(ERRCODE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return describe(ERRCODE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return describe(ERRCODE_INTERNAL_ERROR, "unknown C++ exception");
  }
}

void Failure::raise() const {
  if (from_postgres != nullptr) ReThrowError(from_postgres);
  ereport(ERROR, errcode(sqlstate), errmsg("%s", message.data()),
          hint[0] != '\0' ? errhint("%s", hint.data()) : 0);
  pg_unreachable();
}

void detail::JumpTarget::throw_error() const {
  PG_exception_stack = outer_;
  error_context_stack = context_;
  MemoryContextSwitchTo(memory_);
  ErrorData* error = CopyErrorData();
  FlushErrorState();
  throw PostgresError(error);
}

void report(int level, const std::string& message, const std::string& hint) {
  call([&] {
    // The statement and its context may hold a user's text.
    ereport(level, errmsg("%s", message.c_str()), hint.empty() ? 0 : errhint("%s", hint.c_str()),
            errhidestmt(true), errhidecontext(true));
  });
}

}  // namespace notify::pg
