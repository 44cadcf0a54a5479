#include "sender/hint_queue.h"

#include <gtest/gtest.h>

namespace notify::sender {
namespace {

using kafka::Progress;
using protocol::Ids;

constexpr Time kStart{1h};

TEST(HintQueue, UnusedHintsAreOfferedAgainAndNotCommitted) {
  HintQueue queue;
  queue.add({{11, 0, 0}, {12, 5, 1}, {13, 1, 0}});
  EXPECT_EQ(queue.offer(10, kStart), (Ids{11, 12, 13}));
  EXPECT_EQ(queue.resolve(2, {}, kStart), (Progress{{0, 0}, {1, 5}}));
  EXPECT_EQ(queue.offer(10, kStart), (Ids{13}));
}

TEST(HintQueue, OffersByIdAndCommitsNoOffsetPastAHintThatWaits) {
  HintQueue queue;
  queue.add({{30, 7, 0}, {10, 8, 0}, {20, 3, 1}});
  EXPECT_EQ(queue.offer(2, kStart), (Ids{10, 20}));
  EXPECT_EQ(queue.resolve(2, {}, kStart), (Progress{{0, 6}, {1, 3}}));
  EXPECT_EQ(queue.offer(2, kStart), Ids{30});
  EXPECT_EQ(queue.resolve(1, {}, kStart), (Progress{{0, 8}, {1, 3}}));
}

TEST(HintQueue, BusyHintHoldsBackItsOffsetUntilUsed) {
  HintQueue queue;
  queue.add({{11, 4, 0}, {12, 5, 0}, {13, 6, 0}});
  queue.offer(10, kStart);
  EXPECT_EQ(queue.resolve(3, {12}, kStart), (Progress{{0, 4}}));
  EXPECT_EQ(queue.offer(10, kStart), Ids{});
  EXPECT_EQ(queue.offer(10, kStart + 1ms), Ids{12});
  EXPECT_EQ(queue.resolve(1, {}, kStart + 1ms), (Progress{{0, 6}}));
  EXPECT_EQ(queue.ready_at(), kNever);
}

TEST(HintQueue, HintThatStaysBusyIsDroppedAfterAFewSeconds) {
  HintQueue queue;
  queue.add({{11, 0, 0}});
  Time now = kStart;
  for (; queue.size() > 0; queue.resolve(1, {11}, now)) {
    now = std::max(now, queue.ready_at());
    ASSERT_EQ(queue.offer(1, now), Ids{11});
  }
  EXPECT_EQ(now - kStart, 4095ms);
}

TEST(HintQueue, IsBounded) {
  HintQueue queue;
  EXPECT_EQ(queue.add(std::vector<kafka::Hint>(HintQueue::kCapacity + 3)), 3);
  EXPECT_EQ(queue.size(), HintQueue::kCapacity);
}

}  // namespace
}  // namespace notify::sender
