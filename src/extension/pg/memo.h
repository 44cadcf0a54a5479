// Remembering things from one call to the next. A memo outlives errors, so it must hold no pin and
// nothing in a transaction's memory.
#pragma once

#include <utility>

#include "extension/pg/guard.h"

namespace notify::pg {

// Names a command of a (sub)transaction that has written. Until that ends, locks stay held and a
// table with such a lock keeps its shape, just as for an INSERT.
struct Command {
  static Command current() {
    return {GetCurrentFullTransactionIdIfAny(), GetCurrentCommandId(false)};
  }
  [[nodiscard]] bool is_current() const {
    const Command now = current();
    return FullTransactionIdIsValid(transaction) &&
           FullTransactionIdEquals(transaction, now.transaction) && id == now.id;
  }

  FullTransactionId transaction{};
  CommandId id = 0;
};

// Rises whenever this backend hears that any table or index has changed. It hears at the start of
// a transaction and with each new lock, as Postgres's own caches do.
std::uint64_t schema_version();

// Never deleted, as a backend may exit at any point.
template <typename T>
T& per_backend() {
  static T* const kept = new T{};
  return *kept;
}

template <typename T>
T& per_command() {
  static Command kept_for;
  if (!kept_for.is_current()) {
    per_backend<T>() = T{};
    kept_for = Command::current();
  }
  return per_backend<T>();
}

template <typename T>
T& per_schema_version() {
  static std::uint64_t kept_for = 0;
  if (const auto now = schema_version(); std::exchange(kept_for, now) != now) {
    per_backend<T>() = T{};
  }
  return per_backend<T>();
}

}  // namespace notify::pg
