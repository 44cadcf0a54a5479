#include "sender/fcm/judge.h"

#include <gtest/gtest.h>

namespace notify::sender::fcm {
namespace {

using core::Verdict;

class Judging : public testing::Test {
 protected:
  Verdict see(Meaning meaning, int times = 1, std::int64_t retry_after_ms = 0) {
    const Answer answer{meaning, "summary", "advice", retry_after_ms};
    const Time started = now_ += 1ms;
    now_ += 1ms;
    for (int i = 0; i < times; ++i) judge_.observe(answer, core::Platform::kIos, started, now_);
    return judge_.verdict(answer);
  }

  Judge judge_;
  Time now_{1h};
};

TEST_F(Judging, HoldsOnceMostOfAHundredFailAndResumesOnAGoodProbe) {
  see(Meaning::kAccepted, 100);
  EXPECT_EQ(see(Meaning::kUnknown, 50), Verdict::kRetry);
  EXPECT_FALSE(judge_.is_holding());
  see(Meaning::kUnknown);
  EXPECT_TRUE(judge_.is_holding());
  EXPECT_FALSE(judge_.is_probe_due(now_));
  EXPECT_TRUE(judge_.is_probe_due(now_ + 1s));
  see(Meaning::kAccepted);
  EXPECT_FALSE(judge_.is_holding());
  EXPECT_TRUE(judge_.problems(now_).empty());
}

TEST_F(Judging, StragglerDoesNotEndTheHold) {
  see(Meaning::kMisconfigured, 60);
  judge_.observe({}, core::Platform::kIos, now_ - 1s, now_);
  EXPECT_TRUE(judge_.is_holding());
}

TEST_F(Judging, ProbeWaitsForRetryAfter) {
  see(Meaning::kOverQuota, 60, 30'000);
  EXPECT_FALSE(judge_.is_probe_due(now_ + 29s));
  EXPECT_TRUE(judge_.is_probe_due(now_ + 30s));
}

TEST_F(Judging, DeadTokensAndOnePlatformsKeyStopNothing) {
  EXPECT_EQ(see(Meaning::kDeadTarget, 200), Verdict::kDeadTarget);
  EXPECT_EQ(see(Meaning::kPlatformKey, 200), Verdict::kHeld);
  EXPECT_FALSE(judge_.is_holding());
  EXPECT_EQ(judge_.problems(now_).size(), 1);
}

TEST_F(Judging, OneQuotaAnswerIsNoProblem) {
  EXPECT_EQ(see(Meaning::kOverQuota), Verdict::kHeld);
  EXPECT_TRUE(judge_.problems(now_).empty());
}

TEST_F(Judging, SuspectTokensDieOnlyWhileTheyAreFew) {
  EXPECT_EQ(see(Meaning::kSuspectTarget), Verdict::kDeadTarget);
  EXPECT_EQ(see(Meaning::kSuspectTarget, 10), Verdict::kHeld);
  EXPECT_EQ(judge_.problems(now_).size(), 1);
  see(Meaning::kAccepted, 80);
  EXPECT_EQ(see(Meaning::kSuspectTarget), Verdict::kDeadTarget);
  EXPECT_TRUE(judge_.problems(now_).empty());
}

TEST_F(Judging, WrongSenderIsTheDevicesFaultOnlyAmongSuccesses) {
  EXPECT_EQ(see(Meaning::kWrongSender), Verdict::kHeld);
  see(Meaning::kAccepted, 10);
  EXPECT_EQ(see(Meaning::kWrongSender), Verdict::kRejected);
  EXPECT_EQ(see(Meaning::kWrongSender, 20), Verdict::kHeld);
}

}  // namespace
}  // namespace notify::sender::fcm
