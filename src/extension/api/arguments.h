// The arguments that several SQL functions share.
#pragma once

#include "extension/pg/function.h"

namespace notify::api {

// A user id of any accepted type, as the text that is stored. Nothing for NULL or empty text.
std::optional<std::string> user_id_or_none(const pg::Arguments& args, int index);
std::string user_id(const pg::Arguments& args, int index);

// Throws null_value_not_allowed, naming the argument, for NULL or empty text.
std::string_view required_text(const pg::Arguments& args, int index, const char* name);

// Trimmed; empty for NULL. Throws if it is longer than core::kNameBytes.
std::string label(const pg::Arguments& args, int index, const char* name);

}  // namespace notify::api
