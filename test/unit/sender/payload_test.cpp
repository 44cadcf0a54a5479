#include "sender/fcm/payload.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "core/content.h"

namespace notify::sender::fcm {
namespace {

using core::Platform;
using nlohmann::json;

constexpr std::int64_t kNow = 1'800'000'000;

protocol::Push push_with(const std::string& options = "") {
  protocol::Push push;
  push.id = 7;
  push.title = "Hi";
  push.body = "a \"b\"\n";
  push.data = R"({"k":"v"})";
  push.options = options;
  push.ttl_seconds = 60;
  return push;
}

json message_for(const protocol::Push& push, Platform platform,
                 core::TargetKind kind = core::TargetKind::kToken) {
  std::string body;
  write_payload(push, {1, 1, "t", platform, kind, ""}, kNow, body);
  return json::parse(body).at("message");
}

TEST(Payload, AndroidIsTaggedWithTheId) {
  EXPECT_EQ(message_for(push_with(), Platform::kAndroid), json::parse(R"({
    "token": "t", "notification": {"title": "Hi", "body": "a \"b\"\n"},
    "data": {"k": "v", "notify_id": "7"},
    "android": {"ttl": "60s", "notification": {"tag": "7"}}})"));
}

TEST(Payload, IosExpiryIsAbsolute) {
  EXPECT_EQ(message_for(push_with(), Platform::kIos)["apns"], json::parse(R"({"headers": {
    "apns-expiration": "1800000060", "apns-collapse-id": "7", "apns-push-type": "alert"}})"));
}

TEST(Payload, FidTakesThePlaceOfToken) {
  const json message = message_for(push_with(), Platform::kWeb, core::TargetKind::kFid);
  EXPECT_EQ(message["fid"], "t");
  EXPECT_FALSE(message.contains("token"));
}

TEST(Payload, SilentShowsNothingAnywhere) {
  protocol::Push push = push_with(R"({"image":"https://x/i.png"})");
  push.silent = true;
  for (const Platform platform : {Platform::kIos, Platform::kAndroid, Platform::kWeb}) {
    EXPECT_EQ(message_for(push, platform).dump().find("notification"), std::string::npos);
  }
  const json apns = message_for(push, Platform::kIos)["apns"];
  EXPECT_EQ(apns["headers"]["apns-priority"], "5");
  EXPECT_EQ(apns["headers"]["apns-push-type"], "background");
  EXPECT_EQ(apns["payload"], json::parse(R"({"aps": {"content-available": 1}})"));
}

TEST(Payload, LifetimeIsClamped) {
  protocol::Push push = push_with();
  push.ttl_seconds = INT64_MAX;
  EXPECT_EQ(message_for(push, Platform::kWeb)["webpush"]["headers"]["TTL"], "2419200");
  push.ttl_seconds = -5;
  EXPECT_EQ(message_for(push, Platform::kAndroid)["android"]["ttl"], "0s");
  EXPECT_EQ(message_for(push, Platform::kIos)["apns"]["headers"]["apns-expiration"], "0");
}

TEST(Payload, OnlyAnHttpsLinkOpensFromTheWeb) {
  json message = message_for(push_with(R"({"link":"https://x/1"})"), Platform::kWeb);
  EXPECT_EQ(message["webpush"]["fcm_options"]["link"], "https://x/1");
  message = message_for(push_with(R"({"link":"app://1"})"), Platform::kWeb);
  EXPECT_FALSE(message["webpush"].contains("fcm_options"));
  EXPECT_EQ(message["data"]["link"], "app://1");
}

TEST(Payload, LinkOptionReplacesTheLinkInData) {
  protocol::Push push = push_with(R"({"link":"new"})");
  push.data = R"({"link":"old"})";
  std::string body;
  write_payload(push, {}, kNow, body);
  EXPECT_EQ(body.find("old"), std::string::npos);
  EXPECT_EQ(json::parse(body)["message"]["data"]["link"], "new");
}

TEST(Payload, CollapseKeySuitsEachPlatform) {
  const protocol::Push push = push_with(R"({"collapse_key":"chat:1"})");
  EXPECT_EQ(message_for(push, Platform::kAndroid)["android"]["collapse_key"], "chat:1");
  EXPECT_EQ(message_for(push, Platform::kIos)["apns"]["headers"]["apns-collapse-id"], "chat:1");
  const json webpush = message_for(push, Platform::kWeb)["webpush"];
  EXPECT_EQ(webpush["headers"]["Topic"].get<std::string>().size(), 32);
  EXPECT_EQ(webpush["notification"]["tag"], "chat:1");
}

TEST(Payload, UsersBlockMergesInEitherNameStyle) {
  const protocol::Push push = push_with(R"({"collapse_key": "a",
    "android": {"collapseKey": "b", "notification": {"channelId": "c"}},
    "webpush": {"headers": {"ttl": "5"}, "notification": {"tag": null}}})");
  const json android = message_for(push, Platform::kAndroid);
  EXPECT_EQ(android["android"], json::parse(R"({"ttl": "60s", "collapse_key": "b",
    "notification": {"tag": "a", "channelId": "c"}})"));
  EXPECT_FALSE(android.contains("webpush"));
  const json webpush = message_for(push, Platform::kWeb)["webpush"];
  EXPECT_EQ(webpush["headers"]["TTL"], "5");
  EXPECT_FALSE(webpush["headers"].contains("ttl"));
  EXPECT_FALSE(webpush["notification"].contains("tag"));
}

TEST(Payload, NotifyIdSurvivesABlocksOwnData) {
  const protocol::Push push = push_with(R"({"android": {"data": {"x": "y", "notify_id": "1"}},
                                            "apns": {"payload": {"notify_id": "1"}}})");
  const json android = message_for(push, Platform::kAndroid);
  EXPECT_EQ(android["data"], json::parse(R"({"k": "v", "x": "y", "notify_id": "7"})"));
  EXPECT_FALSE(android["android"].contains("data"));
  EXPECT_FALSE(message_for(push, Platform::kIos)["apns"]["payload"].contains("notify_id"));
}

std::string any_text(int longest) {
  const auto piece = rc::gen::element<std::string>("a", "a", ":", "\"", "\x01", "é", "😀");
  std::string text = *piece;
  const std::string unit = *piece + *piece;
  const int size = *rc::gen::element(0, *rc::gen::resize(100, rc::gen::inRange(0, longest)));
  while (std::ssize(text) < size) text += unit;
  return text;
}

json any_options() {
  json options = json::object();
  const auto maybe = [&options](const char* name, const json& value) {
    if (*rc::gen::arbitrary<bool>()) options[name] = value;
  };
  maybe("image", any_text(100));
  maybe("link", "https://" + any_text(100));
  maybe("collapse_key", any_text(80));
  maybe("android", {{"data", {{"x", any_text(100)}}}});
  maybe("apns", {{"payload", {{"aps", {{"sound", any_text(100)}}}}}});
  maybe("webpush", {{"notification", {{"icon", any_text(100)}}}});
  return options;
}

TEST(Payload, FittedContentStaysWithinTheLimit) {
  EXPECT_TRUE(rc::check([] {
    const std::string data = *rc::gen::arbitrary<bool>() ? json{{"k", any_text(500)}}.dump() : "";
    const core::Part options = core::prepare_options(any_options().dump());
    const std::size_t room = core::text_room(data.size(), options.bytes).value_or(0);
    RC_PRE(room > 0);
    // Plain letters fill the room to the last byte.
    const core::Text text = core::fit_text(any_text(5000), std::string(5000, 'b'), room);
    protocol::Push push{INT64_MAX, 1,    {},           false,     text.title,
                        text.body, data, options.json, INT64_MAX, {}};
    for (const bool silent : {false, true}) {
      push.silent = silent;
      for (const Platform platform : {Platform::kIos, Platform::kAndroid, Platform::kWeb}) {
        json message = message_for(push, platform);
        message.erase("token");
        RC_ASSERT(message.dump().size() <= core::kPayloadBytes);
      }
    }
  }));
}

TEST(Payload, SilentDataMayFillAllThatIsLeft) {
  protocol::Push push{INT64_MAX, 1, {}, true, "", "", "", "", INT64_MAX, {}};
  push.data = json{{"k", std::string(core::text_room(8, 0).value_or(0), 'v')}}.dump();
  json message = message_for(push, Platform::kIos);
  message.erase("token");
  EXPECT_LE(message.dump().size(), core::kPayloadBytes);
}

}  // namespace
}  // namespace notify::sender::fcm
