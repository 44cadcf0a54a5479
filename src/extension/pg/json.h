// Reading jsonb.
#pragma once

#include <functional>

#include "extension/pg/datum.h"

namespace notify::pg {

// Nothing for SQL NULL and for JSON null. Throws, naming `argument`, for anything but an object.
std::optional<Json> object_or_none(std::optional<Json> json, const char* argument);

std::string to_text(const Json& json);

struct Member {
  std::string_view key;
  std::string_view text;  // a string as it is, any other value as JSON
  jbvType type;
};

// Visits an object's members until `visit` returns false.
void each_member(const Json& object, const std::function<bool(const Member&)>& visit);

}  // namespace notify::pg
