#include "core/content.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/keys.h"
#include "core/names.h"
#include "zones.h"

namespace notify::test {
namespace {

using namespace core;

std::size_t json_size(const std::string& text) {
  return nlohmann::json(text).dump().size() - 2;
}

RC_GTEST_PROP(FitText, CutsOnlyBetweenGraphemeClustersAndFits, ()) {
  const std::vector<std::string> clusters{
      "a", "\"", "\x01", "\r\n", "é", "e\u0301", "한", "👨‍👩‍👧", "🇰🇷"};
  std::string body;
  std::set<std::string> cuts{""};
  for (int i = any_int(0, 60); i > 0; --i) {
    cuts.insert(body + "…");
    body += *rc::gen::elementOf(clusters);
  }
  const std::string title(any_int(0, 100), 't');
  const auto room = static_cast<std::size_t>(any_int(0, 400));

  const Text text = fit_text(title, body, room);
  RC_ASSERT(json_size(text.title) + json_size(text.body) <= room);
  if (title.size() + json_size(body) <= room) {
    RC_ASSERT(text.title == title && text.body == body);
  } else {
    RC_ASSERT(text.body == body || cuts.contains(text.body));
  }
}

TEST(Options, AreCheckedAndTidied) {
  EXPECT_EQ(prepare_options(R"({"link": null, "image": ""})").json, "");
  EXPECT_EQ(prepare_options(R"({"collapse_key": 42})").json, R"({"collapse_key":"42"})");
  for (const char* mistake : {R"({"sound": "a"})", R"({"link": 1})", R"({"apns": []})", "[]"}) {
    EXPECT_THROW(prepare_options(mistake), UsageError) << mistake;
  }
  EXPECT_THROW(prepare_options(R"({"apns":{"a":)" + std::string(100'000, '[')), UsageError);
}

RC_GTEST_PROP(CollapseKey, AlwaysSuitsThePlatform, (const std::string& key)) {
  const std::string topic = collapse_key_for(Platform::kWeb, key);
  RC_ASSERT(topic.size() <= 32U && topic.size() % 4 != 1U);
  RC_ASSERT(
      std::ranges::all_of(topic, [](char c) { return std::isalnum(c) || c == '-' || c == '_'; }));
  RC_ASSERT(collapse_key_for(Platform::kIos, key + key).size() <= 64U);
  RC_ASSERT(collapse_key_for(Platform::kWeb, topic) == topic);
}

// These are stored. The values are those of xxHash's own test vectors for empty input.
TEST(Keys, NeverChange) {
  EXPECT_EQ(digest(""), (Digest{0x99, 0xaa, 0x06, 0xd3, 0x01, 0x47, 0x98, 0xd8, 0x60, 0x01, 0xc3,
                                0x24, 0x46, 0x8d, 0x49, 0x7f}));
  EXPECT_EQ(device_id(""), 0x2d06800538d394c2);
}

TEST(Names, MatchAsTyped) {
  EXPECT_EQ(fold("\uFEFF Badge\r\n"), "badge");
  EXPECT_EQ(fold("STRASSE É"), fold("straße e\u0301"));
  EXPECT_EQ(trim(" \t "), "");
}

TEST(UserIds, OnlyAUuidLosesItsCase) {
  EXPECT_EQ(canonical_user_id("A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"),
            "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
  EXPECT_EQ(canonical_user_id("Z0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"),
            "Z0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11");
  EXPECT_EQ(canonical_user_id("Ann "), "Ann ");
}

}  // namespace
}  // namespace notify::test
