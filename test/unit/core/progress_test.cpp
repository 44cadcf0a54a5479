#include "core/progress.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "zones.h"

namespace notify::test {
namespace {

using namespace core;

constexpr RetryPolicy kPolicy{10s, 3};

Progress stored_and_read(const Progress& progress) {
  return {progress.reached(), progress.trouble()};
}

Decision round_of(Progress& progress, Verdict verdict, Duration retry_after = {}) {
  progress.note_answer(1, verdict, retry_after, "answer");
  const Decision decision = progress.end_round(kPolicy, kOrigin, 0);
  progress = stored_and_read(progress);
  return decision;
}

Decision retry_in(Duration delay) {
  return Deferral{kOrigin + delay, Delay::kRetry};
}

TEST(Progress, StoresNoTroubleForAPlainSuccess) {
  Progress progress;
  EXPECT_EQ(round_of(progress, Verdict::kAccepted), Decision{Ending{Status::kSent}});
  EXPECT_EQ(progress.trouble(), std::nullopt);
}

TEST(Progress, BacksOffAndThenDies) {
  Progress progress;
  for (const auto delay : {10s, 20s, 40s}) {
    EXPECT_EQ(round_of(progress, Verdict::kRetry), retry_in(delay));
  }
  EXPECT_EQ(round_of(progress, Verdict::kRetry), Decision{Ending{Status::kDead}});
  EXPECT_EQ(progress.last_error(), "answer");
  EXPECT_TRUE(progress.may_have_arrived());
  EXPECT_TRUE(progress.afresh().is_wanted_by(1));
}

TEST(Progress, AHoldUsesNoRetryAndObeysRetryAfter) {
  Progress progress;
  for (int i = 0; i < 20; ++i) EXPECT_EQ(round_of(progress, Verdict::kHeld, 1h), retry_in(1h));
  EXPECT_FALSE(progress.may_have_arrived());
  EXPECT_EQ(round_of(progress, Verdict::kRetry), retry_in(10s));
}

TEST(Progress, OnlyDeadDevicesIsNoToken) {
  Progress progress;
  EXPECT_EQ(round_of(progress, Verdict::kDeadTarget), Decision{skipped(Reason::kNoToken)});
}

TEST(Progress, GivesUpOnlyOnLapsesInARow) {
  Progress progress;
  for (int i = 1; i < kMostLapses; ++i) EXPECT_FALSE(progress.note_lapse());
  round_of(progress, Verdict::kRetry);
  for (int i = 1; i < kMostLapses; ++i) EXPECT_FALSE(progress.note_lapse());
  EXPECT_TRUE(stored_and_read(progress).note_lapse());
}

RC_GTEST_PROP(Progress, AsksEachDeviceUntilItIsDoneAndNeverAfter, ()) {
  const int devices = any_int(1, 6);
  std::set<std::int64_t> done;
  bool accepted = false;
  Progress progress;
  for (int retries = 0;;) {
    bool retry = false;
    std::set<std::int64_t> to_retry;
    for (std::int64_t device = -2; device < devices - 2; ++device) {
      RC_ASSERT(progress.is_wanted_by(device) == !done.contains(device));
      if (done.contains(device)) continue;
      const auto verdict = static_cast<Verdict>(any_int(0, 5));
      progress.note_answer(device, verdict, {}, "answer");
      progress = stored_and_read(progress);  // as between slices
      RC_ASSERT(!progress.is_wanted_by(device));
      accepted |= verdict == Verdict::kAccepted;
      retry |= verdict == Verdict::kRetry;
      if (verdict == Verdict::kRetry) to_retry.insert(device);
      if (verdict != Verdict::kRetry && verdict != Verdict::kHeld) done.insert(device);
    }
    if (retry && ++retries > kPolicy.max_retries) done.merge(to_retry);
    const Decision decision = progress.end_round(kPolicy, kOrigin, 0.5);
    const auto* ending = std::get_if<Ending>(&decision);
    RC_ASSERT((ending != nullptr) == (std::ssize(done) == devices));
    if (ending != nullptr) {
      RC_ASSERT((ending->status == Status::kSent) == accepted);
      return;
    }
  }
}

}  // namespace
}  // namespace notify::test
