#include "core/rules.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>

#include "core/backoff.h"
#include "core/digest.h"
#include "zones.h"

namespace notify::test {
namespace {

using namespace core;

TEST(Consent, DecidesWhatSilenceMeans) {
  EXPECT_TRUE(is_enabled(Consent::kOptOut, std::nullopt));
  EXPECT_FALSE(is_enabled(Consent::kOptOut, false));
  EXPECT_FALSE(is_enabled(Consent::kOptIn, std::nullopt));
  EXPECT_TRUE(is_enabled(Consent::kOptIn, true));
  EXPECT_TRUE(is_enabled(Consent::kRequired, false));
}

TEST(Expiry, OfTheNotificationOverridesTheCategorysLifetime) {
  EXPECT_EQ(expiry(kOrigin, std::nullopt, 1h), kOrigin + 1h);
  EXPECT_EQ(expiry(kOrigin, kOrigin + 5h, 1h), kOrigin + 5h);
}

RC_GTEST_PROP(Obstacle, DefersOnlyWhatWouldOtherwiseBeSent,
              (bool stopped, bool expired, bool wanted, bool quiet)) {
  const Circumstances circumstances{kOrigin, expired ? kOrigin : kOrigin + 1us,
                                    stopped, Consent::kOptOut,
                                    wanted,  quiet ? std::optional{kOrigin + 1h} : std::nullopt};
  std::optional<Decision> expected;
  if (quiet) expected = Deferral{kOrigin + 1h, Delay::kQuietHours};
  if (expired) expected = skipped(Reason::kExpired);
  if (!wanted) expected = skipped(Reason::kOptedOut);
  if (stopped) expected = skipped(Reason::kCancelled);
  RC_ASSERT((obstacle(circumstances) == expected));
}

RC_GTEST_PROP(Backoff, DoublesAndNeverComesEarly, ()) {
  const RetryPolicy policy{1ms * any_int(1, 60'000), 8};
  const int earlier = any_int(0, 10);
  const Duration delay = retry_delay(policy, earlier, any_int(0, 1000) / 1000.0);
  const Duration doubled = policy.base * (1 << earlier);
  RC_ASSERT(delay >= doubled && delay <= doubled + doubled / 4);
}

TEST(Backoff, StopsGrowing) {
  EXPECT_EQ(retry_delay({10s, 1000}, 999, 0), 24h);
  EXPECT_EQ(hold_delay({10s, 8}, 999, 0), 320s);
}

TEST(Digest, IsCarriedByTheNewestLiveMember) {
  const std::array<DigestCandidate, 4> members{{{7, true}, {9, false}, {8, true}, {3, true}}};
  EXPECT_EQ(fold_digest(members).carrier, 8);
  EXPECT_EQ(fold_digest(members).count, 3);
  EXPECT_EQ(fold_digest({}).count, 0);
}

}  // namespace
}  // namespace notify::test
