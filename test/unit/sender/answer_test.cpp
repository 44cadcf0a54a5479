#include "sender/fcm/answer.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace notify::sender::fcm {
namespace {

constexpr std::string_view kUnregistered = R"({"error":{"status":"NOT_FOUND","details":[
  {"@type":"type.googleapis.com/google.firebase.fcm.v1.FcmError","errorCode":"UNREGISTERED"}]}})";

Answer answer_to(long status, std::string_view body, std::int64_t retry_after_s = 0) {
  return interpret({CURLE_OK, status, std::string{body}, retry_after_s, true});
}

TEST(Answer, OnlyAWholeUnregisteredAnswerCondemnsADevice) {
  EXPECT_EQ(answer_to(404, kUnregistered).meaning, Meaning::kDeadTarget);
  EXPECT_EQ(answer_to(404, kUnregistered).summary, "404 UNREGISTERED");
  for (std::size_t size = 0; size < kUnregistered.size(); ++size) {
    EXPECT_EQ(answer_to(404, kUnregistered.substr(0, size)).meaning, Meaning::kMisconfigured);
  }
  EXPECT_EQ(answer_to(404, R"({"error":{"status":"NOT_FOUND"}})").meaning, Meaning::kMisconfigured);
}

TEST(Answer, UsersTextNeitherCondemnsADeviceNorIsRepeated) {
  const Answer answer = answer_to(400, R"({"error":{"status":"INVALID_ARGUMENT","message":
    "Invalid value: The registration token is not a valid FCM registration token"}})");
  EXPECT_EQ(answer.meaning, Meaning::kBadMessage);
  EXPECT_EQ(answer.summary, "400 INVALID_ARGUMENT");
}

TEST(Answer, WaitIsAMinuteForQuotaUnlessGiven) {
  EXPECT_EQ(answer_to(429, "").retry_after_ms, 60'000);
  EXPECT_EQ(answer_to(429, "", 7).retry_after_ms, 7'000);
  EXPECT_EQ(answer_to(429, "", -7).retry_after_ms, 0);
  EXPECT_EQ(answer_to(429, "", INT64_MAX).retry_after_ms, 86'400'000);
  EXPECT_EQ(answer_to(503, "").retry_after_ms, 0);
}

TEST(Answer, NoAnswerIsUnknownOnlyIfTheRequestLeft) {
  EXPECT_EQ(interpret({CURLE_OPERATION_TIMEDOUT, 0, "", 0, true}).meaning, Meaning::kUnknown);
  EXPECT_EQ(interpret({CURLE_OPERATION_TIMEDOUT, 0, "", 0, false}).meaning, Meaning::kUnreachable);
  EXPECT_EQ(interpret({CURLE_PARTIAL_FILE, 200, "", 0, true}).meaning, Meaning::kAccepted);
}

TEST(Answer, BodyOfAnyShapeIsNeverSuccessOrDeath) {
  EXPECT_TRUE(rc::check([](const std::string& noise) {
    const auto value = rc::gen::element<std::string>("1", "null", "[[]]", "{}", "\"x\"", "[1]");
    const std::string shaped = R"({"error":{"status":)" + *value + R"(,"details":[)" + *value +
                               R"(,{"@type":)" + *value + R"(,"fieldViolations":)" + *value +
                               "}]}}";
    const long status = *rc::gen::element(301, 400, 401, 403, 404, 429, 500);
    for (const std::string& body : {noise, shaped}) {
      const Meaning meaning = answer_to(status, body).meaning;
      RC_ASSERT(meaning != Meaning::kAccepted && meaning != Meaning::kDeadTarget);
    }
  }));
}

}  // namespace
}  // namespace notify::sender::fcm
