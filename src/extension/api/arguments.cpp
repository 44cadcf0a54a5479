#include "extension/api/arguments.h"

#include "core/names.h"

namespace notify::api {
namespace {

[[noreturn]] void throw_missing(const char* name) {
  throw pg::Error(ERRCODE_NULL_VALUE_NOT_ALLOWED, std::string{name} + " must not be NULL or empty",
                  "If it is built with ||, one of its parts may be NULL.");
}

void check_length(std::string_view text, const char* name, std::size_t most) {
  if (text.size() <= most) return;
  throw pg::Error(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                  std::string{name} + " is longer than " + std::to_string(most) + " bytes",
                  "Check the order of the arguments.");
}

std::string whole_number(Datum numeric) {
  const std::string_view text = pg::call([&] {
    return DatumGetCString(
        DirectFunctionCall1(numeric_out, DirectFunctionCall1(numeric_trim_scale, numeric)));
  });
  if (text.find_first_not_of("-0123456789") != std::string_view::npos) {
    throw pg::Error(ERRCODE_INVALID_PARAMETER_VALUE, "a numeric user_id must be a whole number",
                    "Pass the id as an integer or as text.");
  }
  return std::string{text};
}

// By the type's own output, never by a cast, which the caller could have defined.
std::string as_text(Oid type, Datum value) {
  switch (type) {
    case INT2OID:
      return std::to_string(DatumGetInt16(value));
    case INT4OID:
      return std::to_string(DatumGetInt32(value));
    case INT8OID:
      return std::to_string(DatumGetInt64(value));
    case NUMERICOID:
      return whole_number(value);
    case TEXTOID:
    case VARCHAROID:
      return core::canonical_user_id(pg::view_of(value));
    case UUIDOID:
      return pg::call([&] { return DatumGetCString(DirectFunctionCall1(uuid_out, value)); });
    default:
      if (const Oid base = pg::call([&] { return getBaseType(type); }); base != type) {
        return as_text(base, value);
      }
      throw pg::Error(ERRCODE_DATATYPE_MISMATCH,
                      std::string{"user_id cannot be of type "} +
                          pg::call([&] { return format_type_be(type); }),
                      "Pass an integer, a whole numeric, text, varchar or a uuid.");
  }
}

}  // namespace

std::optional<std::string> user_id_or_none(const pg::Arguments& args, int index) {
  if (args.is_null(index)) return std::nullopt;
  const Oid type = pg::call([&] { return get_fn_expr_argtype(args.info()->flinfo, index); });
  std::string id = as_text(type, args.datum(index));
  check_length(id, "user_id", core::kUserIdBytes);
  if (id.empty()) return std::nullopt;
  return id;
}

std::string user_id(const pg::Arguments& args, int index) {
  auto id = user_id_or_none(args, index);
  if (!id) throw_missing("user_id");
  return std::move(*id);
}

std::string_view required_text(const pg::Arguments& args, int index, const char* name) {
  const auto text = args.get<std::string_view>(index);
  if (text.empty()) throw_missing(name);
  return text;
}

std::string label(const pg::Arguments& args, int index, const char* name) {
  const std::string_view text = core::trim(args.get<std::string_view>(index));
  check_length(text, name, core::kNameBytes);
  return std::string{text};
}

}  // namespace notify::api
