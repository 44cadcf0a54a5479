// The pipeline's own transactions, in the worker and in the sender's procedures.
#pragma once

#include <functional>

#include "extension/pg/datum.h"

namespace notify::pg {

// Runs `work` in a transaction of a background worker, and aborts it if `work` throws.
void in_worker_transaction(const std::function<void()>& work);

// Transaction control inside CALL. Within the caller's own transaction block there is none.
class Procedure {
 public:
  explicit Procedure(FunctionCallInfo info);
  Procedure(const Procedure&) = delete;
  Procedure& operator=(const Procedure&) = delete;
  ~Procedure();

  [[nodiscard]] bool can_commit() const { return can_commit_; }

  // Runs `work` and commits durably, at READ COMMITTED, whatever the session's defaults are.
  void in_transaction(const std::function<void()>& work) const;

 private:
  bool can_commit_;
};

// The value of a query that gives one boolean.
bool query_flag(const char* query);

}  // namespace notify::pg
