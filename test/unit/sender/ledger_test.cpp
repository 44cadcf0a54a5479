#include "sender/ledger.h"

#include <gtest/gtest.h>

namespace notify::sender {
namespace {

constexpr Time kStart{1h};

protocol::Push push_to(std::int64_t id, int devices) {
  protocol::Push push;
  push.id = id;
  for (int i = 1; i <= devices; ++i) push.targets.emplace_back().device = i;
  return push;
}

TEST(Ledger, PushIsReportedWhenEveryTargetHasAnswered) {
  Stats stats;
  Ledger ledger{stats};
  const std::vector<Request> requests = ledger.add({push_to(1, 2)}, kStart);
  std::vector<Outcome> outcomes{{requests.at(1), core::Verdict::kDeadTarget, 0, "404"}};
  EXPECT_FALSE(ledger.record(outcomes));
  outcomes = {{requests.at(0), core::Verdict::kAccepted, 0, ""}};
  EXPECT_TRUE(ledger.record(outcomes));
  const auto answered = ledger.take_answered(10);
  EXPECT_EQ(answered.at(0)->results.at(1).device, 2);
  EXPECT_EQ(answered.at(0)->results.at(1).verdict, core::Verdict::kDeadTarget);
  ledger.remove(answered);
  EXPECT_EQ(ledger.size().pushes, 0);
}

TEST(Ledger, OnlyOldLeasesAreRenewed) {
  Stats stats;
  Ledger ledger{stats};
  ledger.add({push_to(1, 1)}, kStart);
  ledger.add({push_to(2, 1)}, kStart + 10s);
  ASSERT_EQ(ledger.leases_until(kStart + 5s).size(), 1);
  ledger.mark_renewed(kStart + 5s, kStart + 20s);
  ledger.add({push_to(3, 1)}, kStart + 19s);
  EXPECT_EQ(ledger.leases_until(kStart + 19s).size(), 2);
  EXPECT_EQ(ledger.leases_until(kStart + 20s).back().id, 1);
}

}  // namespace
}  // namespace notify::sender
