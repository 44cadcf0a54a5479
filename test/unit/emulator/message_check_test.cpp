#include "emulator/message_check.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace notify::emulator {
namespace {

std::string verdict_on_body(const std::string& body) {
  static MessageChecker checker;
  const CheckedMessage checked = checker.check({.path = "", .authorization = "", .body = body});
  return checked.refusal ? std::string(checked.refusal->name) : "ok";
}

std::string verdict(const std::string& fields, const std::string& token = "t") {
  return verdict_on_body(R"({"message":{"token":")" + token + "\"," + fields + "}}");
}

TEST(MessageCheck, TakesBothNameStylesAndNoOther) {
  EXPECT_EQ(verdict(R"("android":{"collapse_key":"a","notification":{"channelId":"b"}})"), "ok");
  EXPECT_EQ(verdict(R"("android":{"collapsekey":"a"})"), "unknown-field");
  EXPECT_EQ(verdict(R"("notification":{"color":"#ffffff"})"), "unknown-field");
  EXPECT_EQ(verdict(R"("apns":{"payload":{"aps":{},"anything":[1]}},"webpush":null)"), "ok");
}

TEST(MessageCheck, NeedsExactlyOneTarget) {
  EXPECT_EQ(verdict_on_body(R"({"message":{"fid":"f"}})"), "ok");
  EXPECT_EQ(verdict_on_body(R"({"message":{"token":""}})"), "no-target");
  EXPECT_EQ(verdict_on_body("{}"), "no-target");
  EXPECT_EQ(verdict(R"("fid":"f")"), "two-targets");
  EXPECT_EQ(verdict_on_body(R"({"message":{"topic":"/topics/a"}})"), "invalid-argument");
}

TEST(MessageCheck, DataIsStringsUnderUnreservedKeys) {
  EXPECT_EQ(verdict(R"("data":{"googled":"1","gcm":"2"})"), "ok");
  EXPECT_EQ(verdict(R"("data":{"a":1})"), "invalid-value");
  EXPECT_EQ(verdict(R"("data":{"a":null})"), "invalid-value");
  for (const std::string key : {"from", "message_type", "google.a", "gcm.notification.a"}) {
    EXPECT_EQ(verdict(R"("android":{"data":{")" + key + R"(":"1"}})"), "reserved-data-key");
  }
}

TEST(MessageCheck, LifetimesHaveEachPlatformsFormat) {
  EXPECT_EQ(verdict(R"("android":{"ttl":"2419200s","priority":"HIGH"})"), "ok");
  EXPECT_EQ(verdict(R"("android":{"ttl":"0.5s"})"), "ok");
  EXPECT_EQ(verdict(R"("android":{"ttl":"2419201s"})"), "invalid-ttl");
  EXPECT_EQ(verdict(R"("android":{"ttl":"-1s"})"), "invalid-ttl");
  EXPECT_EQ(verdict(R"("android":{"ttl":"60"})"), "invalid-value");
  EXPECT_EQ(verdict(R"("webpush":{"headers":{"TTL":"0"}})"), "ok");
  EXPECT_EQ(verdict(R"("webpush":{"headers":{"ttl":"60s"}})"), "invalid-ttl");
  EXPECT_EQ(verdict(R"("webpush":{"headers":{"TTL":"2419201"}})"), "invalid-ttl");
  EXPECT_EQ(verdict(R"("apns":{"headers":{"apns-expiration":"soon"}})"), "invalid-argument");
}

TEST(MessageCheck, CollapseKeysAndLinksFitTheirPlatform) {
  const auto apns = [](size_t size) {
    return verdict(R"("apns":{"headers":{"apns-collapse-id":")" + std::string(size, 'a') + "\"}}");
  };
  const auto web = [](const std::string& topic) {
    return verdict(R"("webpush":{"headers":{"Topic":")" + topic + "\"}}");
  };
  EXPECT_EQ(apns(64), "ok");
  EXPECT_EQ(apns(65), "invalid-argument");
  EXPECT_EQ(web(std::string(32, 'a')), "ok");
  EXPECT_EQ(web(std::string(33, 'a')), "invalid-argument");
  EXPECT_EQ(web("a:b"), "invalid-argument");
  EXPECT_EQ(verdict(R"("webpush":{"fcmOptions":{"link":"https://example.com"}})"), "ok");
  EXPECT_EQ(verdict(R"("webpush":{"fcmOptions":{"link":"http://example.com"}})"),
            "invalid-argument");
}

RC_GTEST_PROP(MessageCheck, SizeLeavesOutTheTargetAndSpacing, ()) {
  const std::string token(*rc::gen::inRange<size_t>(1, 400), 't');
  const std::string spacing(*rc::gen::inRange<size_t>(0, 50), ' ');
  const size_t room = 4096 - std::string_view(R"({"data":{"a":""}})").size();
  const auto of_size = [&](size_t size) {
    return verdict(spacing + R"("data":{"a":")" + std::string(size, 'x') + "\"}", token);
  };
  RC_ASSERT(of_size(room) == "ok");
  RC_ASSERT(of_size(room + 1) == "too-large");
}

RC_GTEST_PROP(MessageCheck, ArbitraryBytesAreRefused, (const std::string& body)) {
  RC_ASSERT(verdict_on_body(body) != "ok");
}

}  // namespace
}  // namespace notify::emulator
