#include "core/locale.h"

#include <unicode/locid.h>

#include <algorithm>

#include "core/content.h"
#include "core/names.h"

namespace notify::core {
namespace {

constexpr std::size_t kTagBytes = 100;

// POSIX and iOS append .UTF-8 or @calendar=buddhist, and Java writes zh-Hant-TW as zh_TW_#Hant.
std::string as_language_tag(std::string_view given) {
  std::string tag{given.substr(0, given.find_first_of(".@"))};
  std::ranges::replace(tag, '_', '-');
  if (const auto mark = tag.find("-#"); mark != std::string::npos) {
    const std::string script = tag.substr(mark + 2, tag.find('-', mark + 2) - mark - 2);
    tag.erase(mark);
    if (tag.ends_with('-')) tag.pop_back();
    if (script.size() == 4) tag.insert(std::min(tag.find('-'), tag.size()), "-" + script);
  }
  return tag;
}

}  // namespace

std::string canonical_locale(std::string_view given) {
  const bool too_long = trim(given).size() > kTagBytes;
  const std::string tag = as_language_tag(trim(given).substr(0, kTagBytes));
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale parsed = icu::Locale::forLanguageTag(tag, status);
  // The base name leaves out extensions, such as the -u-hc-h12 that phones append.
  auto canonical = icu::Locale{parsed.getBaseName()}.toLanguageTag<std::string>(status);
  const std::size_t language_letters = std::string_view{parsed.getLanguage()}.size();
  if (U_FAILURE(status) || too_long || language_letters < 2 || language_letters > 3) {
    throw UsageError("locale \"" + excerpt(given) + "\" is not a language tag",
                     "Use a BCP 47 tag, such as ko, pt-BR or zh-Hant.");
  }
  return canonical;
}

std::vector<std::string> locale_fallbacks(const std::string& locale) {
  std::vector<std::string> tags;
  for (std::size_t end = locale.size(); end != 0 && end != std::string::npos;
       end = locale.rfind('-', end - 1)) {
    tags.push_back(locale.substr(0, end));
  }
  if (tags.size() == 2) {  // a region implies a script: zh-TW reads zh-Hant sooner than zh
    UErrorCode status = U_ZERO_ERROR;
    icu::Locale likely = icu::Locale::forLanguageTag(locale, status);
    likely.addLikelySubtags(status);
    const std::string scripted = tags.back() + "-" + likely.getScript();
    if (U_SUCCESS(status) && scripted != locale) tags.insert(tags.begin() + 1, scripted);
  }
  tags.emplace_back(kDefaultLocale);
  return tags;
}

}  // namespace notify::core
