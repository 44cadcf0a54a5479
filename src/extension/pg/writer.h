// The executor's state for writing to one table. Making it costs as much as writing a row, so each
// call hands it on to the next.
#pragma once

#include <memory>
#include <vector>

#include "extension/pg/access.h"
#include "extension/pg/memo.h"

namespace notify::pg {

class Writer {
 public:
  // The table is open, and locked for writing.
  static std::unique_ptr<Writer> open(Relation table, const Access& access);
  // Closes its indexes. After an error, just drop it: the abort does that.
  static void close(std::unique_ptr<Writer> writer) noexcept;

  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Indexes `staged`, which has replaced a row of the same identity. Inside call().
  void index_new_version() const;

  EState* executor = nullptr;
  ResultRelInfo* target = nullptr;
  TupleTableSlot* staged = nullptr;

 private:
  void build(Relation table);
  void reopen(Relation table, const Access& access);

  Oid table_ = InvalidOid;
  std::vector<Oid> indexes_;
  std::uint64_t schema_version_ = 0;
  // A DBA's index may have an expression, whose state belongs to the command that compiled it.
  std::optional<Command> bound_to_;
};

}  // namespace notify::pg
