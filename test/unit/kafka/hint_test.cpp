#include "kafka/hint.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace notify::kafka {
namespace {

TEST(Names, FollowThePrefix) {
  EXPECT_EQ(topic_name("dev.", core::Lane::kUrgent), "dev.notification.send");
  EXPECT_EQ(topic_name("dev.", core::Lane::kBulk), "dev.notification.send.bulk");
  EXPECT_EQ(group_name("dev."), "dev.notification.sender");
}

TEST(Names, PrefixMustSuitKafka) {
  EXPECT_TRUE(is_valid_prefix(""));
  EXPECT_TRUE(is_valid_prefix(std::string(227, 'a')));
  EXPECT_FALSE(is_valid_prefix(std::string(228, 'a')));
  EXPECT_FALSE(is_valid_prefix("^dev"));
}

TEST(Hint, AnyIdSurvivesTheTrip) {
  EXPECT_TRUE(rc::check([] {
    const auto id = *rc::gen::positive<std::int64_t>();
    RC_ASSERT(parse_hint(hint_value(id)).value_or(0) == id);
  }));
}

TEST(Hint, GarbageIsNoId) {
  for (const char* value : {"", "x", "12x", " 1", "-1", "0", "1.5", "9223372036854775808"}) {
    EXPECT_FALSE(parse_hint(value)) << value;
  }
}

TEST(Hint, KeyIsShortText) {
  EXPECT_EQ(hint_key(255), "ff");
  EXPECT_EQ(hint_key(-1), "ffffffff");
}

}  // namespace
}  // namespace notify::kafka
