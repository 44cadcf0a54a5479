#include "kafka/client.h"

#include <sys/eventfd.h>
#include <syslog.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "kafka/cluster.h"
#include "kafka/hint.h"
#include "kafka/owned.h"
#include "kafka/threads.h"

namespace notify::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto kWatchInterval = 2s;
constexpr int kEventsPerDrain = 20'000;
constexpr std::uint64_t kWakeUp = 1;

// The closing thread has already left the group, if there was one.
void destroy_handle(rd_kafka_t* handle) {
  rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

using Handle = Owned<rd_kafka_t, destroy_handle>;

Handle open_handle(const Config& config, const Client::Role& role) {
  if (!is_valid_prefix(config.topic_prefix)) {
    throw Error("the topic prefix may hold only letters, digits, '.', '_' and '-', 227 at most");
  }
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf{rd_kafka_conf_new()};
  char message[512] = "";
  const Properties defaults{{"socket.nagle.disable", "true"},
                            {"socket.keepalive.enable", "true"},
                            {"socket.connection.setup.timeout.ms", "10000"},
                            {"reconnect.backoff.max.ms", "2000"},
                            {"log.connection.close", "false"},
                            {"log.thread.name", "false"}};
  const Properties fixed{{"bootstrap.servers", config.brokers},
                         {"allow.auto.create.topics", "false"},
                         {"internal.termination.signal", "0"},
                         {"log.queue", "true"}};
  for (const Properties* layer :
       {&defaults, &role.defaults, &config.properties, &fixed, &role.fixed}) {
    for (const auto& [name, value] : *layer) {
      if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), message, sizeof message) !=
          RD_KAFKA_CONF_OK) {
        throw Error("librdkafka refuses the property \"" + name + "\"");
      }
    }
  }
  rd_kafka_conf_set_events(conf.get(),
                           RD_KAFKA_EVENT_LOG | RD_KAFKA_EVENT_ERROR |
                               (role.type == RD_KAFKA_PRODUCER ? RD_KAFKA_EVENT_DR : 0));
  rd_kafka_conf_t* given = conf.release();  // rd_kafka_new keeps it only if it succeeds
  Handle handle{rd_kafka_new(role.type, given, message, sizeof message)};
  if (!handle) {
    conf.reset(given);
    throw Error(std::string{"cannot set up the Kafka client: "} + message);
  }
  return handle;
}

struct EventFd {
  EventFd() {
    if (fd < 0) throw Error("cannot set up the Kafka client: out of file descriptors");
  }
  ~EventFd() { close(fd); }
  const int fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
};

}  // namespace

// Outlives the Client if closing hangs.
class Client::Shared {
 public:
  Shared(const Config& config, const Role& role)
      : is_producer_(role.type == RD_KAFKA_PRODUCER),
        brokers_(config.brokers),
        version_warning_(version_warning(config.properties)) {
    handle = open_handle(config, role);
    exit_guard_ = guard_exit();
    if (!is_producer_) rd_kafka_poll_set_consumer(handle.get());
    queue.reset(is_producer_ ? rd_kafka_queue_get_main(handle.get())
                             : rd_kafka_queue_get_consumer(handle.get()));
    rd_kafka_set_log_queue(handle.get(), queue.get());
    rd_kafka_queue_io_event_enable(queue.get(), ready.fd, &kWakeUp, sizeof kWakeUp);
    for (const core::Lane lane : core::kLanes) {
      const std::string name = topic_name(config.topic_prefix, lane);
      topics[lane].reset(rd_kafka_topic_new(handle.get(), name.c_str(), nullptr));
      if (!topics[lane]) {
        throw Error("cannot use topic " + name + ": " + rd_kafka_err2str(rd_kafka_last_error()));
      }
    }
    if (!version_warning_.empty()) logs.push_back({true, version_warning_});
    wake();  // for what was queued before the fd was set
  }

  void wake() const { eventfd_write(ready.fd, kWakeUp); }

  void watch_then_close() {
    try {
      while (watch()) {
      }
    } catch (const std::exception&) {  // out of memory: an escaping exception would abort Postgres
      std::unique_lock lock{mutex};
      status.known = false;
      changed.wait(lock, [this] { return closing; });
    }
    close_handle();
  }

  EventFd ready;
  Handle handle;
  Queue queue;
  core::PerLane<Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics;

  std::mutex mutex;  // guards the rest
  std::condition_variable changed;
  Status status;
  std::vector<LogLine> logs;
  std::string last_error;
  bool closing = false;
  bool closed = false;

 private:
  bool watch() {
    Status now{true, {}};
    for (const core::Lane lane : core::kLanes) {
      if (now.problem.empty()) now.problem = check_topic(topics[lane].get());
    }
    std::unique_lock lock{mutex};
    if (now.ok()) last_error.clear();
    if (now != status) wake();
    status = std::move(now);
    return !changed.wait_for(lock, kWatchInterval, [this] { return closing; });
  }

  std::string check_topic(rd_kafka_topic_t* topic) {
    const TopicState state = look_up_topic(handle.get(), topic);
    if (state.error == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
    if (!state.reachable) {
      const std::scoped_lock lock{mutex};
      return "no broker answers at " + brokers_ + " (" +
             (last_error.empty() ? rd_kafka_err2str(state.error) : last_error) + "); " +
             (version_warning_.empty() ? "check the brokers, the address and the Kafka config file"
                                       : version_warning_);
    }
    const std::string name = rd_kafka_topic_name(topic);
    if (state.error != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
      return "topic " + name + ": " + rd_kafka_err2str(state.error) +
             "; check its ACLs and leaders";
    }
    if (!is_producer_) return "topic " + name + " does not exist yet; the relay creates it";
    const std::string refusal = create_topic(handle.get(), name);
    if (!refusal.empty()) {
      return "topic " + name + " is missing and cannot be created (" + refusal + "); create it";
    }
    look_up_topic(handle.get(), topic);  // tells the producer of the new partitions
    const std::scoped_lock lock{mutex};
    logs.push_back({false, "created topic " + name});
    wake();
    return {};
  }

  void close_handle() {
    rd_kafka_queue_io_event_enable(queue.get(), -1, nullptr, 0);
    if (is_producer_) {
      rd_kafka_purge(handle.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
      while (Event{rd_kafka_queue_poll(queue.get(), 0)}) {
      }
    } else {
      rd_kafka_consumer_close(handle.get());  // commits the stored offsets
    }
    topics = {};
    queue.reset();
    handle.reset();
    exit_guard_.reset();
    const std::scoped_lock lock{mutex};
    closed = true;
    changed.notify_all();
  }

  const bool is_producer_;
  const std::string brokers_;
  const std::string version_warning_;
  std::shared_ptr<void> exit_guard_;
};

Client::Client(const Config& config, const Role& role)
    : shared_(std::make_shared<Shared>(config, role)),
      close_wait_(role.close_wait),
      watcher_(start_thread([shared = shared_] { shared->watch_then_close(); })) {}

Client::~Client() {
  std::unique_lock lock{shared_->mutex};
  shared_->closing = true;
  shared_->changed.notify_all();
  const bool closed =
      shared_->changed.wait_for(lock, close_wait_, [this] { return shared_->closed; });
  lock.unlock();
  if (closed) {
    watcher_.join();
  } else {
    watcher_.detach();
  }
}

rd_kafka_t* Client::handle() const {
  return shared_->handle.get();
}

rd_kafka_topic_t* Client::topic(core::Lane lane) const {
  return shared_->topics[lane].get();
}

int Client::fd() const {
  return shared_->ready.fd;
}

void Client::drain(std::vector<LogLine>& logs,
                   const std::function<void(rd_kafka_event_t*)>& handle) {
  eventfd_t count = 0;
  eventfd_read(fd(), &count);
  {
    const std::scoped_lock lock{shared_->mutex};
    for (LogLine& line : std::exchange(shared_->logs, {})) logs.push_back(std::move(line));
  }
  for (int served = 0; served < kEventsPerDrain; ++served) {
    const Event event{rd_kafka_queue_poll(shared_->queue.get(), 0)};
    if (!event) return;
    const char* facility = nullptr;
    const char* text = nullptr;
    int level = 0;
    if (rd_kafka_event_log(event.get(), &facility, &text, &level) == 0) {
      // FAIL comes again as an error. CONFWARN is about a property meant for the other role.
      const std::string_view source = facility;
      if (source != "FAIL" && source != "CONFWARN") logs.push_back({level <= LOG_WARNING, text});
    } else if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_ERROR) {
      handle(event.get());
    } else if (rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      logs.push_back({true, rd_kafka_event_error_string(event.get())});
      const std::scoped_lock lock{shared_->mutex};
      // Without the timing at its end, which differs each time.
      shared_->last_error = logs.back().text.substr(0, logs.back().text.find(" (after "));
    }
  }
  shared_->wake();  // librdkafka signals only when its queue was empty
}

Status Client::status() const {
  const std::scoped_lock lock{shared_->mutex};
  return shared_->status;
}

std::string Client::fatal_error() const {
  char message[512] = "";
  rd_kafka_fatal_error(handle(), message, sizeof message);
  return message;
}

}  // namespace notify::kafka
