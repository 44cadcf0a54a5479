// C++ values as Postgres values. from() guards its own calls; to() allocates, and needs call().
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/calendar.h"
#include "core/keys.h"
#include "extension/pg/guard.h"

namespace notify::pg {

// A jsonb value, with its length word.
struct Json {
  [[nodiscard]] Jsonb* get() const {
    return reinterpret_cast<Jsonb*>(const_cast<char*>(bytes.data()));
  }
  std::string bytes;
};

struct TimeOfDay {
  core::Duration since_midnight;
};

// The contents of a text or bytea, valid as long as the datum and the current memory context are.
inline std::string_view view_of(Datum datum) {
  auto* value = reinterpret_cast<varlena*>(DatumGetPointer(datum));
  if (VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value)) {
    value = call([&] { return pg_detoast_datum_packed(value); });
  }
  return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

template <typename T>
struct Type;

template <typename T, Oid Id, Oid Equal = InvalidOid, Oid Greater = InvalidOid>
struct ByValue {
  static constexpr Oid kOid = Id, kEqual = Equal, kGreater = Greater;
  static T from(Datum datum) { return static_cast<T>(datum); }
  static Datum to(T value) { return static_cast<Datum>(value); }
};

template <>
struct Type<std::int32_t> : ByValue<std::int32_t, INT4OID, F_INT4EQ, F_INT4GT> {};
template <>
struct Type<std::int64_t> : ByValue<std::int64_t, INT8OID, F_INT8EQ, F_INT8GT> {};
template <>
struct Type<bool> : ByValue<bool, BOOLOID, F_BOOLEQ> {};
template <typename T>
  requires std::is_enum_v<T> && std::is_same_v<std::underlying_type_t<T>, char>
struct Type<T> : ByValue<T, CHAROID, F_CHAREQ> {};

inline constexpr std::chrono::days kPostgresEpoch{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE};

// Held within the years 1 to 9999, so that arithmetic on 'infinity' cannot overflow.
template <typename Time, Oid Id>
struct TimestampType {
  static constexpr Oid kOid = Id, kEqual = F_TIMESTAMP_EQ, kGreater = F_TIMESTAMP_GT;
  static Time from(Datum datum) {
    using namespace std::chrono;
    constexpr core::Duration kFirst = sys_days{1y / 1 / 1}.time_since_epoch() - kPostgresEpoch;
    constexpr core::Duration kLast = sys_days{9999y / 12 / 31}.time_since_epoch() - kPostgresEpoch;
    return Time{std::clamp(core::Duration{DatumGetInt64(datum)}, kFirst, kLast) + kPostgresEpoch};
  }
  static Datum to(Time time) {
    return Int64GetDatum((time.time_since_epoch() - kPostgresEpoch).count());
  }
};

template <>
struct Type<core::Instant> : TimestampType<core::Instant, TIMESTAMPTZOID> {};
template <>
struct Type<core::LocalTime> : TimestampType<core::LocalTime, TIMESTAMPOID> {};

template <>
struct Type<core::LocalDay> {
  static constexpr Oid kOid = DATEOID;
  static core::LocalDay from(Datum datum) {
    return core::LocalDay{std::chrono::days{DatumGetInt32(datum)} + kPostgresEpoch};
  }
  static Datum to(core::LocalDay day) {
    return Int32GetDatum(static_cast<int32>((day.time_since_epoch() - kPostgresEpoch).count()));
  }
};

template <>
struct Type<TimeOfDay> {
  static constexpr Oid kOid = TIMEOID;
  static TimeOfDay from(Datum datum) { return {core::Duration{DatumGetInt64(datum)}}; }
};

// A day counts as 24 hours and a month as 30 days, whatever the connection's zone.
template <>
struct Type<core::Duration> {
  static constexpr Oid kOid = INTERVALOID;
  static core::Duration from(Datum datum) {
    const Interval* interval = DatumGetIntervalP(datum);
    const std::int64_t days = std::int64_t{interval->month} * DAYS_PER_MONTH + interval->day;
    return core::Duration{interval->time + days * USECS_PER_DAY};
  }
  static Datum to(core::Duration duration) {
    auto* interval = static_cast<Interval*>(palloc0(sizeof(Interval)));
    interval->time = duration.count();
    return IntervalPGetDatum(interval);
  }
};

// Our indexes order text by its bytes (text_pattern_ops), which is fast and outlives any locale.
template <>
struct Type<std::string_view> {
  static constexpr Oid kOid = TEXTOID, kEqual = F_TEXTEQ, kGreater = F_TEXT_PATTERN_GT;
  static std::string_view from(Datum datum) { return view_of(datum); }
  static Datum to(std::string_view value) {
    return PointerGetDatum(cstring_to_text_with_len(value.data(), static_cast<int>(value.size())));
  }
};

template <>
struct Type<std::string> : Type<std::string_view> {
  static std::string from(Datum datum) { return std::string{view_of(datum)}; }
};

template <>
struct Type<core::Digest> {
  static constexpr Oid kOid = UUIDOID, kEqual = F_UUID_EQ;
  static core::Digest from(Datum datum) {
    core::Digest digest;
    std::memcpy(digest.data(), DatumGetPointer(datum), digest.size());
    return digest;
  }
  static Datum to(const core::Digest& digest) {
    return PointerGetDatum(std::memcpy(palloc(digest.size()), digest.data(), digest.size()));
  }
};

template <>
struct Type<Json> {
  static constexpr Oid kOid = JSONBOID;
  static Json from(Datum datum) {
    const Jsonb* value = call([&] { return DatumGetJsonbP(datum); });
    return {{reinterpret_cast<const char*>(value), VARSIZE(value)}};
  }
  static Datum to(const Json& json) { return PointerGetDatum(json.get()); }
};

template <>
struct Type<std::vector<std::int64_t>> {
  static constexpr Oid kOid = INT8ARRAYOID;
  static std::vector<std::int64_t> from(Datum datum) {
    ArrayType* array = call([&] { return DatumGetArrayTypeP(datum); });
    if (ARR_NDIM(array) != 1 || ARR_HASNULL(array)) return {};
    const auto* first = reinterpret_cast<const std::int64_t*>(ARR_DATA_PTR(array));
    return {first, first + ARR_DIMS(array)[0]};
  }
  static Datum to(const std::vector<std::int64_t>& values) {
    auto* datums = reinterpret_cast<Datum*>(const_cast<std::int64_t*>(values.data()));
    return PointerGetDatum(construct_array(datums, static_cast<int>(values.size()), INT8OID,
                                           sizeof(std::int64_t), true, TYPALIGN_DOUBLE));
  }
};

template <typename T>
struct Type<std::optional<T>> {
  static constexpr Oid kOid = Type<T>::kOid;
  static std::optional<T> from(Datum datum) { return Type<T>::from(datum); }
};

// NULL reads as an empty value.
template <typename T>
T from_nullable(Datum datum, bool is_null) {
  return is_null ? T{} : Type<T>::from(datum);
}

template <typename T>
NullableDatum to_nullable(const T& value) {
  return {Type<T>::to(value), false};
}

template <typename T>
NullableDatum to_nullable(const std::optional<T>& value) {
  return value ? to_nullable(*value) : NullableDatum{0, true};
}

inline core::Instant clock_now() {
  return Type<core::Instant>::from(TimestampTzGetDatum(GetCurrentTimestamp()));
}

}  // namespace notify::pg
