#include "emulator/rules.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace notify::emulator {
namespace {

Rules rules_of(std::initializer_list<const char*> texts) {
  Rules rules;
  for (const char* text : texts) rules.add(parse_rule(text));
  return rules;
}

std::string_view next(Rules& rules, std::string_view token, std::string_view project = "p") {
  const Rule* rule = rules.take(project, token);
  return rule ? rule->answer->name : "ok";
}

TEST(Rules, ExactTokensGoFirstAndCountedRulesTakeTurns) {
  Rules rules = rules_of({"a*=hang", "ab=internal,times=1", "ab=unavailable,times=1"});
  EXPECT_EQ(next(rules, "ab"), "internal");
  EXPECT_EQ(next(rules, "ab"), "unavailable");
  EXPECT_EQ(next(rules, "ab"), "hang");
  EXPECT_EQ(next(rules, "ba"), "ok");
}

TEST(Rules, AProjectNarrowsARule) {
  Rules rules = rules_of({"*=internal,project=123"});
  EXPECT_EQ(next(rules, "a", "other"), "ok");
  EXPECT_EQ(next(rules, "a", "123"), "internal");
}

TEST(Rules, ASeedFixesWhichRequestsFail) {
  const auto draws = [](const char* text) {
    Rules rules = rules_of({text});
    std::vector<bool> failed(1000);
    for (auto&& each : failed) each = next(rules, "a") != "ok";
    return failed;
  };
  const auto first = draws("*=internal,probability=0.2,seed=7");
  EXPECT_EQ(first, draws("*=internal,probability=0.2,seed=7"));
  EXPECT_NE(first, draws("*=internal,probability=0.2,seed=8"));
  EXPECT_NEAR(static_cast<double>(std::ranges::count(first, true)), 200, 50);
}

TEST(Rules, TheFlagForgivesSpacesAndLetterCase) {
  const Rule rule = parse_rule(" a:b= = QUOTA_EXCEEDED , retry_after = 30\r\n");
  EXPECT_EQ(rule.token, "a:b=");
  EXPECT_EQ(rule.answer->name, "quota-exceeded");
  EXPECT_EQ(rule.retry_after, std::chrono::seconds(30));
}

TEST(Rules, MistakesAreRefused) {
  for (const char* text : {"", "a", "=hang", "a=nope", "a=hang,times=-1", "a=hang,times=x",
                           "a=hang,probability=2", "a=hang,time=1"}) {
    EXPECT_THROW(parse_rule(text), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace notify::emulator
