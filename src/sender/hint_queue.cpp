#include "sender/hint_queue.h"

namespace notify::sender {
namespace {

constexpr Duration kFirstDelay = 1ms;
constexpr Duration kLongestDelay = 2048ms;  // about four seconds in all

}  // namespace

std::size_t HintQueue::add(const std::vector<kafka::Hint>& hints) {
  const std::size_t taken = std::min(hints.size(), kCapacity - size());
  fresh_.insert(fresh_.end(), hints.begin(), hints.begin() + static_cast<std::ptrdiff_t>(taken));
  return hints.size() - taken;
}

Time HintQueue::ready_at() const {
  if (!fresh_.empty()) return kLongAgo;
  return busy_.empty() ? kNever : busy_.front().due;
}

protocol::Ids HintQueue::offer(std::size_t most, Time now) {
  protocol::Ids ids;
  for (const Busy& busy : busy_) {
    if (ids.size() == most || busy.due > now) break;
    ids.push_back(busy.hint.id);
  }
  busy_offered_ = ids.size();
  for (const kafka::Hint& hint : fresh_) {
    if (ids.size() == most) break;
    ids.push_back(hint.id);
  }
  offered_ = ids.size();
  return ids;
}

kafka::Progress HintQueue::resolve(std::size_t used, protocol::Ids busy, Time now) {
  used = std::min(used, std::exchange(offered_, 0));
  if (used == 0) return {};
  std::ranges::sort(busy);
  const auto keep_if_busy = [&](kafka::Hint hint, Duration delay) {
    if (delay <= kLongestDelay && std::ranges::binary_search(busy, hint.id)) {
      busy_.push_back({hint, delay, now + delay});
    }
  };

  const std::size_t repeats = std::min(used, busy_offered_);
  for (std::size_t i = 0; i < repeats; ++i) keep_if_busy(busy_[i].hint, 2 * busy_[i].delay);
  busy_.erase(busy_.begin(), busy_.begin() + static_cast<std::ptrdiff_t>(repeats));
  for (std::size_t i = repeats; i < used; ++i) {
    used_[fresh_.front().partition] = fresh_.front().offset;
    keep_if_busy(fresh_.front(), kFirstDelay);
    fresh_.pop_front();
  }
  std::ranges::stable_sort(busy_, {}, &Busy::due);

  kafka::Progress progress = used_;
  for (const Busy& waiting : busy_) {
    std::int64_t& offset = progress[waiting.hint.partition];
    offset = std::min(offset, waiting.hint.offset - 1);
  }
  if (busy_.empty()) used_.clear();
  return progress;
}

}  // namespace notify::sender
