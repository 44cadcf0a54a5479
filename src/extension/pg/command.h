// Remembering things from one call to the next, as when a statement records for a large audience.
#pragma once

#include <utility>

#include "extension/pg/guard.h"

namespace notify::pg {

// One T for the backend, made anew for each command of a (sub)transaction that has written. Until
// that ends, locks stay held and a table with such a lock keeps its shape, just as for an INSERT.
// It outlives errors, so it must hold no pin and nothing in a transaction's memory.
template <typename T>
T& per_command() {
  static auto* const kept = new T{};  // never deleted: a backend may exit at any point
  static std::pair<FullTransactionId, CommandId> kept_for;
  const FullTransactionId transaction = GetCurrentFullTransactionIdIfAny();
  const CommandId command = GetCurrentCommandId(false);
  if (!FullTransactionIdIsValid(transaction) ||
      !FullTransactionIdEquals(transaction, kept_for.first) || command != kept_for.second) {
    *kept = T{};
    kept_for = {transaction, command};
  }
  return *kept;
}

}  // namespace notify::pg
