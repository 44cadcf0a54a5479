// Language tags.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace notify::core {

inline constexpr std::string_view kDefaultLocale = "*";

// The BCP 47 form of a tag as apps and phones give it: ko_kr and ko_KR.UTF-8 are ko-KR.
// Throws UsageError.
std::string canonical_locale(std::string_view tag);

// Where to look for a user's text, best first: ko-KR, ko, *. `locale` is canonical, or empty.
std::vector<std::string> locale_fallbacks(const std::string& locale);

}  // namespace notify::core
