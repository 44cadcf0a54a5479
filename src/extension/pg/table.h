// Heap and Cursor for a row type: a struct with the table's name in kTable, and a columns() that
// ties its members in the table's order.
#pragma once

#include <array>
#include <list>
#include <tuple>
#include <utility>

#include "extension/pg/heap.h"

namespace notify::pg {

template <typename Row>
struct Found : Row {
  ItemPointerData place{};
  bool changing = false;  // by another transaction, so a write that does not wait would fail
};

// As the last of a scan's keys: the entries greater than this. The other keys are equalities.
template <typename T>
struct Above {
  T value;
};
template <typename T>
Above(T) -> Above<T>;

namespace detail {

template <typename T>
void init_key(ScanKeyData& key, AttrNumber column, const T& value) {
  ScanKeyInit(&key, column, BTEqualStrategyNumber, Type<T>::kEqual, Type<T>::to(value));
}

template <typename T>
void init_key(ScanKeyData& key, AttrNumber column, const Above<T>& above) {
  ScanKeyInit(&key, column, BTGreaterStrategyNumber, Type<T>::kGreater, Type<T>::to(above.value));
}

template <typename... Keys>
std::array<ScanKeyData, sizeof...(Keys)> scan_keys(const Keys&... values) {
  std::array<ScanKeyData, sizeof...(Keys)> keys;
  call([&] {
    [[maybe_unused]] AttrNumber column = 0;
    ((++column, init_key(keys[column - 1], column, values)), ...);
  });
  return keys;
}

template <typename... Columns>
void read(const std::tuple<Columns&...>& columns, const Datum* values, const bool* nulls) {
  std::apply(
      [&](Columns&... column) { ((column = from_nullable<Columns>(*values++, *nulls++)), ...); },
      columns);
}

template <typename Tuple>
struct ColumnTypes;
template <typename... Columns>
struct ColumnTypes<std::tuple<Columns&...>> {
  static constexpr std::array<Oid, sizeof...(Columns)> kOids{Type<Columns>::kOid...};
};

}  // namespace detail

template <typename Row>
class Table;

template <typename Row>
class Scan {
 public:
  Scan(Table<Row>& table, const char* index, Snapshot snapshot = nullptr)
      : cursor_(table.heap_, index, snapshot) {}

  template <typename... Keys>
  Scan& seek(const Keys&... values) {
    auto keys = detail::scan_keys(values...);
    cursor_.seek(keys);
    return *this;
  }

  std::optional<Found<Row>> next() { return row_in(cursor_.next()); }
  std::optional<Found<Row>> last() { return row_in(cursor_.next(BackwardScanDirection)); }
  std::optional<Found<Row>> read_on_to(std::int64_t id) { return row_in(cursor_.read_on_to(id)); }

  bool has_next() { return cursor_.next() != nullptr; }

  // Reads the leading columns of the first index entry, dead or alive, into `columns`.
  template <typename Columns, typename... Keys>
  bool first_entry(const Columns& columns, const Keys&... values) {
    auto keys = detail::scan_keys(values...);
    std::array<Datum, INDEX_MAX_KEYS> datums;
    std::array<bool, INDEX_MAX_KEYS> nulls;
    if (!cursor_.first_entry(keys, datums.data(), nulls.data())) return false;
    detail::read(columns, datums.data(), nulls.data());
    return true;
  }

 private:
  static std::optional<Found<Row>> row_in(TupleTableSlot* slot) {
    std::optional<Found<Row>> row;
    if (slot != nullptr) {
      detail::read(row.emplace().columns(), slot->tts_values, slot->tts_isnull);
      row->place = slot->tts_tid;
      row->changing = is_changing(slot);
    }
    return row;
  }

  Cursor cursor_;
};

template <typename Row>
class Table {
 public:
  explicit Table(Access& access)
      : heap_(access, Row::kTable, detail::ColumnTypes<decltype(Row{}.columns())>::kOids) {}

  bool is_unused() { return heap_.is_unused(); }
  void lock_to_write() { heap_.lock_to_write(); }

  // The table's own scan of that index, which the next seek() or find() on it starts afresh.
  template <typename... Keys>
  Scan<Row>& seek(const char* index, const Keys&... keys) {
    auto kept = std::ranges::find(scans_, index, &KeptScan::index);
    if (kept == scans_.end()) kept = scans_.emplace(kept, *this, index);
    return kept->scan.seek(keys...);
  }

  Scan<Row>& all() { return seek(nullptr); }

  // By the row type's kKey. From the newest version, as an old snapshot keeps all the others.
  template <typename... Keys>
  std::optional<Found<Row>> find(const Keys&... keys) {
    return seek(Row::kKey, keys...).last();
  }

  // Quickest for ids in ascending order.
  std::optional<Found<Row>> find(std::int64_t id) {
    if (!ascending_) ascending_.emplace(*this, Row::kKey);
    if (auto row = ascending_->read_on_to(id)) return row;
    return seek(Row::kKey, id).next();
  }

  void insert(const Row& row) {
    stage(row);
    heap_.insert();
  }

  // These fail if another transaction got there first. Those that succeed set the row's new place.
  bool insert_if_unique(Found<Row>& row) {
    stage(row);
    return moved(row, heap_.insert_if_unique());
  }
  bool update(Found<Row>& row) {
    stage(row);
    return moved(row, heap_.update(row.place));
  }
  bool remove(const Found<Row>& row) { return heap_.remove(row.place); }

 private:
  friend class Scan<Row>;

  struct KeptScan {
    KeptScan(Table& table, const char* name) : index(name), scan(table, name) {}
    const char* index;
    Scan<Row> scan;
  };

  static bool moved(Found<Row>& row, std::optional<ItemPointerData> place) {
    if (place) row.place = *place;
    return place.has_value();
  }

  void stage(const Row& row) {
    heap_.stage([&](Datum* values, bool* nulls) {
      const auto put = [&](NullableDatum datum) {
        *values++ = datum.value;
        *nulls++ = datum.isnull;
      };
      std::apply([&](const auto&... column) { (put(to_nullable(column)), ...); },
                 const_cast<Row&>(row).columns());
    });
  }

  Heap heap_;
  // After heap_, so that they end before it closes.
  std::list<KeptScan> scans_;
  std::optional<Scan<Row>> ascending_;
};

// For recording. It takes no snapshot, so it neither misses a row that is newer than the
// transaction nor takes part in serialization checks.
template <typename Row, typename... Keys>
std::optional<Found<Row>> find_latest(Table<Row>& table, const char* index, const Keys&... keys) {
  Scan<Row> scan{table, index, SnapshotSelf};
  // Such a scan can miss both versions of a row whose update commits meanwhile.
  for (int look = 0; look < 3; ++look) {
    if (auto row = scan.seek(keys...).next()) return row;
  }
  return std::nullopt;
}

}  // namespace notify::pg
