// The executor's state for writing to one table. Making it costs as much as writing a row, so the
// calls of one command hand it on.
#pragma once

#include <memory>
#include <vector>

#include "extension/pg/guard.h"

namespace notify::pg {

class Writer {
 public:
  // The table is open, and locked for writing.
  static std::unique_ptr<Writer> open(Relation table);
  // Closes its indexes. After an error, just drop it: the abort does that.
  static void close(std::unique_ptr<Writer> writer) noexcept;

  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  EState* executor = nullptr;
  ResultRelInfo* target = nullptr;
  TupleTableSlot* staged = nullptr;

 private:
  void build(Relation table);
  void reopen(Relation table);

  Oid table_ = InvalidOid;
  std::vector<Oid> indexes_;
};

}  // namespace notify::pg
