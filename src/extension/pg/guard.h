// The border between Postgres's errors and C++ exceptions.
//
// ereport(ERROR) is a longjmp, which skips destructors; an exception that reaches Postgres aborts
// the process, and with it every session. So C++ calls Postgres through call(), and Postgres calls
// C++ through entry(). Never catch a PostgresError and carry on in the same transaction: locks and
// pins are released only by the abort.
#pragma once

#include <array>
#include <exception>
#include <stdexcept>
#include <string>

#include "extension/pg/postgres.h"

namespace notify::pg {

// An error of ours, on its way to the client.
class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message, std::string advice = {})
      : std::runtime_error(message), sqlstate(code), hint(std::move(advice)) {}
  int sqlstate;
  std::string hint;
};

// An error that Postgres raised, on its way back to Postgres.
class PostgresError : public std::exception {
 public:
  explicit PostgresError(ErrorData* error) : data(error) {}
  [[nodiscard]] const char* what() const noexcept override { return data->message; }
  ErrorData* data;
};

// Copies as much as fits and is valid UTF-8.
void copy_text(std::array<char, 512>& to, const char* text);

// What a catch block can keep of any exception without allocating.
struct Failure {
  static Failure current() noexcept;
  [[noreturn]] void raise() const;

  ErrorData* from_postgres;
  int sqlstate;
  std::array<char, 512> message;
  std::array<char, 512> hint;
};

namespace detail {

class JumpTarget {
 public:
  JumpTarget() = default;
  JumpTarget(const JumpTarget&) = delete;
  JumpTarget& operator=(const JumpTarget&) = delete;
  ~JumpTarget() { PG_exception_stack = outer_; }
  [[noreturn]] void throw_error() const;

  sigjmp_buf buffer;

 private:
  sigjmp_buf* const outer_ = PG_exception_stack;
  ErrorContextCallback* const context_ = error_context_stack;
  MemoryContextData* const memory_ = CurrentMemoryContext;
};

}  // namespace detail

// Runs code that calls Postgres. That code must itself hold nothing with a destructor.
template <typename Code>
auto call(Code&& code) {
  detail::JumpTarget target;
  if (sigsetjmp(target.buffer, 0) != 0) target.throw_error();
  PG_exception_stack = &target.buffer;
  return code();
}

// Runs C++ on behalf of Postgres, and raises whatever it throws once the stack is unwound.
template <typename Code>
auto entry(Code&& code) {
  Failure failure;
  try {
    return code();
  } catch (...) {
    failure = Failure::current();
  }
  failure.raise();
}

// While this holds, destructors leave Postgres alone: the abort will release what they held.
inline bool is_unwinding() {
  return std::uncaught_exceptions() > 0;
}

inline void check_for_interrupts() {
  if (INTERRUPTS_PENDING_CONDITION()) call([] { CHECK_FOR_INTERRUPTS(); });
}

// For levels below ERROR.
void report(int level, const std::string& message, const std::string& hint = {});

}  // namespace notify::pg
