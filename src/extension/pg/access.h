// The terms on which one operation reads and writes our tables.
#pragma once

#include "extension/pg/datum.h"

namespace notify::pg {

// Which locks to wait for. Otherwise a busy row is reported to the caller, and a table that DDL has
// locked raises lock_not_available.
enum class Wait : std::uint8_t { kNever, kForTables, kForRowsToo };

class Access {
 public:
  explicit Access(Wait wait);
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();

  [[nodiscard]] bool waits_for_rows() const { return wait_ == Wait::kForRowsToo; }

  // Shows what was committed when it was first asked for, at any isolation level, and all of this
  // transaction's own writes, even later ones.
  Snapshot snapshot();
  [[nodiscard]] int snapshot_number() const { return snapshot_number_; }
  // Catches up with other transactions, after a write found that its row had changed.
  void refresh();

  // Read after the snapshot, so that no visible row was written later than this.
  core::Instant now();

  void lock(Oid relation, LOCKMODE mode) const;

 private:
  void release_snapshot();

  Wait wait_;
  Snapshot snapshot_ = nullptr;
  int snapshot_number_ = 0;
  core::Instant now_;
};

// Of a table, index or sequence in our schema. `name` must be a constant.
Oid relation_id(const char* name);

// Whether CREATE EXTENSION has been run in this database. Throws object_not_in_prerequisite_state
// if its version is not this library's.
bool is_installed();

}  // namespace notify::pg
