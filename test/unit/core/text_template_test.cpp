#include "core/text_template.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/content.h"
#include "core/locale.h"

namespace notify::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string render(std::string_view pattern, const Variables& variables,
                   std::string_view locale = "*") {
  return TextTemplate{pattern, locale, "title"}.render(variables);
}

TEST(TextTemplate, UsesTheLocalesPlurals) {
  constexpr auto kPattern = "{n, plural, one {# a} few {# b} other {# c}}";
  EXPECT_EQ(render(kPattern, {{"n", "21"}}, "ru"), "21 a");
  EXPECT_EQ(render(kPattern, {{"n", "3"}}, "ru"), "3 b");
  EXPECT_EQ(render(kPattern, {{"n", "1"}}), "1 a");
  EXPECT_EQ(render(kPattern, {{"n", "1234.5"}}), "1,234.5 c");
}

TEST(TextTemplate, LeavesValuesAsTheyAre) {
  EXPECT_EQ(render("{a} {b}", {{"a", "{b} '#"}, {"b", "2027"}}), "{b} '# 2027");
}

TEST(TextTemplate, NamesAMissingOrUnsuitableVariable) {
  EXPECT_THAT([] { render("{kind, select, other {x}}", {}); },
              ThrowsMessage<RenderError>(HasSubstr("\"kind\" is missing")));
  EXPECT_THAT([] { render("{n, number}", {{"n", "many"}}); },
              ThrowsMessage<RenderError>(HasSubstr("\"n\" is not a number")));
}

TEST(TextTemplate, RefusesWhatWouldShowWrongly) {
  for (const char* pattern : {"{a", "{n, plural, one {x}}", "l'{a}", "'{a}' won", "l'{ a }",
                              "'''{a}", "'} {a}", "{t, date}"}) {
    EXPECT_THROW((TextTemplate{pattern, "fr", "title"}), UsageError) << pattern;
  }
}

TEST(TextTemplate, NamesAMisspeltFormatOrPluralBranch) {
  for (const auto& [pattern, named] :
       {std::pair{"{n, plurl, other {x}}", "plurl"},
        {"{n, plural, on {x} other {y}}", "\"on\""},
        {"{n, plural, other {{m, selectordinal, 1 {x} other {y}}}}", "\"1\""}}) {
    EXPECT_THAT([text = pattern] { render(text, {}); },
                ThrowsMessage<UsageError>(HasSubstr(named)));
  }
  EXPECT_EQ(render("{n, plural, =0 {} other {{who, select, me {I} other {}}}}",
                   {{"n", "2"}, {"who", "me"}}),
            "I");
}

TEST(TextTemplate, TakesApostrophesThatAreNoQuotation) {
  EXPECT_EQ(render("it's l''{a} ''{a}'' '{'{a}'}'", {{"a", "x"}}), "it's l'x 'x' {x}");
  EXPECT_EQ(render("'{'a'}' '{'''{a}", {{"a", "x"}}), "{a} {'x");
}

TEST(WithCount, FillsInOnlyTheCount) {
  EXPECT_EQ(with_count("{count} of {count}'s {a}", 3), "3 of 3's {a}");
}

TEST(Locale, IsReadAsPhonesGiveIt) {
  for (const char* tag : {"ko-KR", "ko_kr", " ko_KR.UTF-8\n", "ko-KR-u-hc-h12", "ko_KR@rg=uszzzz",
                          "ko_KR_#u-fw-mon"}) {
    EXPECT_EQ(canonical_locale(tag), "ko-KR") << tag;
  }
  EXPECT_EQ(canonical_locale("zh_TW_#Hant"), "zh-Hant-TW");
  EXPECT_EQ(canonical_locale("sr__#Latn_u-fw-mon"), "sr-Latn");
  for (const char* tag : {"", "korean", "ko KR", "*", "_#", "_#Hant"}) {
    EXPECT_THROW(canonical_locale(tag), UsageError) << tag;
  }
}

TEST(Locale, FallsBackByScriptAndLanguage) {
  EXPECT_THAT(locale_fallbacks("zh-TW"), ElementsAre("zh-TW", "zh-Hant", "zh", "*"));
  EXPECT_THAT(locale_fallbacks("zh-Hant-HK"), ElementsAre("zh-Hant-HK", "zh-Hant", "zh", "*"));
  EXPECT_THAT(locale_fallbacks(""), ElementsAre("*"));
}

}  // namespace
}  // namespace notify::core
