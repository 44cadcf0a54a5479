#include "extension/pg/json.h"

namespace notify::pg {
namespace {

std::string_view string_of(const JsonbValue& value) {
  return {value.val.string.val, static_cast<std::size_t>(value.val.string.len)};
}

std::string_view text_of(JsonbValue& value) {
  if (value.type == jbvString) return string_of(value);
  return call([&] {
    Jsonb* whole = JsonbValueToJsonb(&value);
    return JsonbToCString(nullptr, &whole->root, static_cast<int>(VARSIZE(whole)));
  });
}

}  // namespace

std::optional<Json> object_or_none(std::optional<Json> json, const char* argument) {
  if (!json || JB_ROOT_IS_OBJECT(json->get())) return json;
  JsonbValue scalar;
  if (call([&] { return JsonbExtractScalar(&json->get()->root, &scalar); }) &&
      scalar.type == jbvNull) {
    return std::nullopt;
  }
  throw Error(ERRCODE_INVALID_PARAMETER_VALUE, std::string{argument} + " must be a JSON object",
              "Build it with jsonb_build_object(). If your driver sent a JSON string, it encoded "
              "the object twice.");
}

std::string to_text(const Json& json) {
  return call([&] {
    return JsonbToCString(nullptr, &json.get()->root, static_cast<int>(json.bytes.size()));
  });
}

void each_member(const Json& object, const std::function<bool(const Member&)>& visit) {
  JsonbIterator* iterator = call([&] { return JsonbIteratorInit(&object.get()->root); });
  JsonbValue value;
  std::string_view key;
  for (;;) {
    const JsonbIteratorToken token =
        call([&] { return JsonbIteratorNext(&iterator, &value, true); });
    if (token == WJB_DONE) return;
    if (token == WJB_KEY) key = string_of(value);
    if (token == WJB_VALUE && !visit({key, text_of(value), value.type})) return;
  }
}

}  // namespace notify::pg
