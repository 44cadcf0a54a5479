// Names and ids as people type them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace notify::core {

// Index entries hold these, and an index entry has room for about 2,700 bytes.
inline constexpr std::size_t kUserIdBytes = 1024;
inline constexpr std::size_t kNameBytes = 200;

// Without the white space and byte order marks that copying and pasting leaves at either end.
std::string_view trim(std::string_view text);

// The form in which two spellings of a name are equal: trimmed, case-folded and composed.
std::string fold(std::string_view name);

// A uuid in lower case. Any other id stays as it is, since it may differ from another's by a space.
std::string canonical_user_id(std::string_view id);

// False for offsets such as +09:00 and UTC+9, which Postgres reads with the opposite sign.
bool may_be_iana_zone(std::string_view name);

}  // namespace notify::core
