#include "sender/hint_queue.h"

namespace notify::sender {
namespace {

constexpr Duration kFirstDelay = 1ms;
constexpr Duration kLongestDelay = 2048ms;  // about four seconds in all
constexpr std::size_t kSortedRun = 4096;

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
  while (sorted_ < std::min(most, fresh_.size())) sort_run();
  for (const kafka::Hint& hint : fresh_) {
    if (ids.size() == most) break;
    ids.push_back(hint.id);
  }
  offered_ = ids.size();
  return ids;
}

// Hints come by partition, and rows lie by id.
void HintQueue::sort_run() {
  const auto begin = fresh_.begin() + static_cast<std::ptrdiff_t>(sorted_);
  sorted_ = std::min(sorted_ + kSortedRun, fresh_.size());
  std::ranges::sort(begin, fresh_.begin() + static_cast<std::ptrdiff_t>(sorted_), {},
                    &kafka::Hint::id);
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
    std::int64_t& offset = used_[fresh_.front().partition];
    offset = std::max(offset, fresh_.front().offset);
    keep_if_busy(fresh_.front(), kFirstDelay);
    fresh_.pop_front();
    --sorted_;
  }
  std::ranges::stable_sort(busy_, {}, &Busy::due);

  kafka::Progress progress = used_;
  const auto stop_before = [&](const kafka::Hint& waiting) {
    const auto known = progress.find(waiting.partition);
    if (known != progress.end()) known->second = std::min(known->second, waiting.offset - 1);
  };
  for (const Busy& waiting : busy_) stop_before(waiting.hint);
  for (std::size_t i = 0; i < sorted_; ++i) stop_before(fresh_[i]);
  if (progress == used_ && busy_.empty()) used_.clear();
  return progress;
}

}  // namespace notify::sender
