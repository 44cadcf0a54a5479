#include "sender/http/pool.h"

#include <sched.h>

#include <thread>

#include "sender/event_fd.h"
#include "sender/http/connection.h"

namespace notify::sender::http {
namespace {

constexpr std::size_t kMaxLoops = 4;
constexpr std::size_t kMaxConnections = 96;  // enough for 40,000 a second at 200 ms
constexpr Duration kGrowthInterval = 3ms;
constexpr Duration kFirstIdleLimit = 110s;  // Google closes a connection after about three minutes
constexpr Duration kExtraIdleLimit = 5s;
constexpr Duration kLoadWindow = 200ms;
constexpr double kFullyBusy = 0.9;
constexpr double kHardlyBusy = 0.25;

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : kMaxLoops;
}

}  // namespace

class Pool::Loop {
 public:
  Loop(Pool& pool, std::size_t index)
      : pool_(pool), index_(index), thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void wake() const { wake_.ring(); }

 private:
  void run(const std::stop_token& stop) {
    const std::stop_callback on_stop{stop, [this] { wake(); }};
    while (!stop.stop_requested()) {
      const bool had_nothing_to_do = wait();
      serve();
      supply();
      if (had_nothing_to_do || connections_.empty()) grow();
      close_spent();
      share_load();
    }
  }

  // Returns whether it had to wait.
  bool wait() {
    const Time now = Clock::now();
    Time deadline = std::min(backlog_.next, now + 1s);
    if (backlog_.ready > 0) deadline = std::min(deadline, now + kGrowthInterval);
    sockets_.assign(1, {wake_.fd(), POLLIN, 0});
    socket_ends_.clear();
    for (const auto& connection : connections_) {
      deadline = std::min(deadline, connection->watch(sockets_, now));
      socket_ends_.push_back(sockets_.size());
    }
    const bool must_wait = poll(sockets_.data(), sockets_.size(), 0) == 0 && deadline > now;
    if (must_wait) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - now);
      poll(sockets_.data(), sockets_.size(), static_cast<int>(wait.count()));
      waited_ += Clock::now() - now;
    }
    if (sockets_.front().revents != 0) wake_.clear();
    return must_wait;
  }

  // Refills each connection as soon as it is read, so that an urgent call waits for one at most.
  void serve() {
    std::size_t begin = 1;
    for (std::size_t i = 0; i < socket_ends_.size(); begin = socket_ends_[i++]) {
      Connection& connection = *connections_[i];
      if (!connection.act(std::span{sockets_}.subspan(begin, socket_ends_[i] - begin),
                          Clock::now())) {
        continue;
      }
      collect(connection);
      // With little to send, supply() keeps to the first connections and lets the others close.
      if (backlog_.ready > 0) fill(connection);
    }
  }

  void supply() {
    if (index_ >= pool_.active_loops_) {
      backlog_ = {};
      return;
    }
    backlog_ = pool_.source_.take({}, calls_);
    for (const auto& connection : connections_) {
      if (backlog_.ready == 0) break;
      fill(*connection);
    }
  }

  void fill(Connection& connection) {
    const Time now = Clock::now();
    const Room room = connection.room(now);
    if (room.total == 0) return;
    backlog_ = pool_.source_.take(room, calls_);
    if (calls_.empty()) return;
    for (Call& call : calls_) {
      if (spare_.empty()) spare_.push_back(std::make_unique<Transfer>(pool_.trust_));
      spare_.back()->prepare(std::move(call), pool_.source_, now);
      connection.add(std::move(spare_.back()), now);
      spare_.pop_back();
    }
    calls_.clear();
    connection.flush();
    collect(connection);
  }

  void collect(Connection& connection) {
    connection.collect(exchanges_, spare_);
    if (exchanges_.empty()) return;
    pool_.source_.finish(exchanges_);
    exchanges_.clear();
  }

  // More connections help only a thread that has time to spare.
  void grow() {
    const Time now = Clock::now();
    const auto connecting = static_cast<std::size_t>(
        std::ranges::count_if(connections_, [](const auto& c) { return c->is_connecting(); }));
    if (backlog_.ready <= connecting * Connection::kBulkStreams ||
        now - last_growth_ < kGrowthInterval || pool_.connections_ >= kMaxConnections) {
      return;
    }
    last_growth_ = now;
    ++pool_.connections_;
    fill(*connections_.emplace_back(std::make_unique<Connection>(now)));
  }

  void close_spent() {
    const Time now = Clock::now();
    const Connection* first =
        index_ == 0 && !connections_.empty() ? connections_[0].get() : nullptr;
    const std::size_t closed = std::erase_if(connections_, [&](const auto& connection) {
      return connection->is_spent(now,
                                  connection.get() == first ? kFirstIdleLimit : kExtraIdleLimit);
    });
    pool_.connections_ -= closed;
    const std::size_t most_spare =
        std::max<std::size_t>(connections_.size(), 1) * Connection::kStreams;
    if (closed > 0 && spare_.size() > most_spare) spare_.resize(most_spare);
  }

  void share_load() {
    const Time now = Clock::now();
    if (now - window_start_ < kLoadWindow) return;
    const double busy = 1 - in_seconds(waited_) / in_seconds(now - window_start_);
    window_start_ = now;
    waited_ = {};
    std::size_t last = index_ + 1;  // only the last active loop changes their number
    if (busy > kFullyBusy && last < pool_.loop_count_) {
      pool_.active_loops_.compare_exchange_strong(last, index_ + 2);
    } else if (busy < kHardlyBusy && index_ > 0) {
      pool_.active_loops_.compare_exchange_strong(last, index_);
    }
  }

  Pool& pool_;
  const std::size_t index_;
  EventFd wake_;
  std::vector<std::unique_ptr<Transfer>> spare_;
  std::vector<std::unique_ptr<Connection>> connections_;
  Source::Backlog backlog_;
  Time last_growth_ = kLongAgo;
  Time window_start_ = Clock::now();
  Duration waited_{};
  std::vector<pollfd> sockets_;
  std::vector<std::size_t> socket_ends_;  // where each connection's part of sockets_ ends
  std::vector<Call> calls_;
  std::vector<Exchange> exchanges_;
  std::jthread thread_;
};

Pool::Pool(Source& source, Trust trust)
    : source_(source), trust_(std::move(trust)), loop_count_(std::min(usable_cores(), kMaxLoops)) {
  for (std::size_t i = 0; i < loop_count_; ++i) loops_.push_back(std::make_unique<Loop>(*this, i));
}

Pool::~Pool() = default;

void Pool::wake() {
  for (std::size_t i = 0; i < active_loops_; ++i) loops_[i]->wake();
}

}  // namespace notify::sender::http
