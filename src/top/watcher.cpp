#include "top/watcher.h"

#include <thread>
#include <utility>

#include "top/text.h"

namespace notify::top {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kRatesKept = 60;
constexpr auto kPatience = 3s;
// Counting a large backlog takes a while. Resting in proportion leaves the server to its work.
constexpr int kRestPerWork = 4;
constexpr Watcher::Seconds kLongestRest = 10s;

}  // namespace

Watcher::Watcher(sender::Database& database, Reading first, Seconds interval) {
  keep(std::move(first));
  std::thread{[this, &database, interval] { run(database, interval); }}.detach();
}

Sight Watcher::look() {
  news_.clear();
  const std::scoped_lock lock{mutex_};
  Sight sight = sight_;
  if (sight.trouble.empty() && asked_at_ && Clock::now() - *asked_at_ > kPatience) {
    sight.trouble = "waiting for PostgreSQL to answer";
  }
  return sight;
}

void Watcher::run(sender::Database& database, Seconds interval) {
  for (Seconds rest = interval;; news_.ring()) {
    std::this_thread::sleep_for(std::exchange(rest, interval));
    const Clock::time_point began = Clock::now();
    std::unique_lock lock{mutex_};
    asked_at_ = began;
    lock.unlock();
    try {
      Reading reading = read(database);
      rest = std::max(interval,
                      std::min<Seconds>(kRestPerWork * (Clock::now() - began), kLongestRest));
      lock.lock();
      keep(std::move(reading));
    } catch (const std::exception& error) {
      if (!lock) lock.lock();
      sight_.trouble = printable(error.what());
    }
    asked_at_.reset();
  }
}

void Watcher::keep(Reading reading) {
  for (const Lane& lane : reading.lanes) {
    std::deque<double>& rates = sight_.rates[lane.name];
    rates.push_back(lane.rate);
    if (rates.size() > kRatesKept) rates.pop_front();
  }
  sight_.reading = std::move(reading);
  sight_.trouble.clear();
}

}  // namespace notify::top
