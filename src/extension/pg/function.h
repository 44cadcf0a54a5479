// Defining a SQL function in C++.
#pragma once

#include "extension/pg/datum.h"

namespace notify::pg {

class Arguments {
 public:
  explicit Arguments(FunctionCallInfo info) : info_(info) {}

  [[nodiscard]] FunctionCallInfo info() const { return info_; }
  [[nodiscard]] bool is_null(int index) const { return info_->args[index].isnull; }
  [[nodiscard]] Datum datum(int index) const { return info_->args[index].value; }

  // NULL reads as an empty value, so ask for a std::optional where it matters.
  template <typename T>
  [[nodiscard]] T get(int index) const {
    return from_nullable<T>(datum(index), is_null(index));
  }

  template <typename T>
  Datum result(const T& value) const {
    const NullableDatum datum = call([&] { return to_nullable(value); });
    info_->isnull = datum.isnull;
    return datum.value;
  }

  // For a function or procedure with OUT parameters.
  template <typename... Values>
  Datum row(const Values&... values) const {
    return call([&] {
      const std::array<NullableDatum, sizeof...(Values)> fields{to_nullable(values)...};
      std::array<Datum, sizeof...(Values)> datums{};
      std::array<bool, sizeof...(Values)> nulls{};
      for (std::size_t i = 0; i < fields.size(); ++i) {
        datums[i] = fields[i].value;
        nulls[i] = fields[i].isnull;
      }
      TupleDesc shape = nullptr;
      if (get_call_result_type(info_, nullptr, &shape) != TYPEFUNC_COMPOSITE ||
          static_cast<std::size_t>(shape->natts) != fields.size()) {
        elog(ERROR, "a function of notify_ext is not declared as the library expects");
      }
      return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(shape), datums.data(), nulls.data()));
    });
  }

 private:
  FunctionCallInfo info_;
};

}  // namespace notify::pg

// Exports `name`, behind the guard. The braces that follow are its body, and see `args`.
#define NOTIFY_SQL_FUNCTION(name)                                                         \
  static Datum name##_body(const notify::pg::Arguments& args);                            \
  extern "C" {                                                                            \
  PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                               \
  PG_FUNCTION_INFO_V1(name);                                                              \
  Datum name(PG_FUNCTION_ARGS) {                                                          \
    return notify::pg::entry([&] { return name##_body(notify::pg::Arguments{fcinfo}); }); \
  }                                                                                       \
  }                                                                                       \
  static Datum name##_body([[maybe_unused]] const notify::pg::Arguments& args)
