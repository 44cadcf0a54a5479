#include "sender/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace notify::sender {
namespace {

// Filled afresh for each scrape, so that the hot path only adds to atomics.
class Page {
 public:
  void counter(const std::string& name, const char* help, std::uint64_t value,
               const prometheus::Labels& labels = {}) {
    add(prometheus::BuildCounter(), name + "_total", help, value, labels);
  }

  void gauge(const std::string& name, const char* help, std::uint64_t value,
             const prometheus::Labels& labels = {}) {
    add(prometheus::BuildGauge(), name, help, value, labels);
  }

  std::string text() const { return prometheus::TextSerializer{}.Serialize(registry_.Collect()); }

 private:
  void add(auto builder, const std::string& name, const char* help, std::uint64_t value,
           const prometheus::Labels& labels) {
    builder.Name("notify_sender_" + name)
        .Help(help)
        .Register(registry_)
        .Add(labels)
        .Increment(static_cast<double>(value));
  }

  prometheus::Registry registry_;
};

}  // namespace

std::string metrics_text(const Stats& stats, const Snapshot& snapshot) {
  Page page;
  page.gauge("info", "Always 1.", 1, {{"version", NOTIFY_VERSION}});
  for (std::size_t i = 0; i < kVerdictNames.size(); ++i) {
    page.counter("requests", "Requests to one device, by outcome.", stats.verdicts[i],
                 {{"outcome", kVerdictNames[i]}});
  }
  for (const auto& [route, count] :
       {std::pair{"kafka", &stats.via_kafka}, {"postgres", &stats.via_postgres}}) {
    page.counter("claimed", "Notifications taken, by route.", *count, {{"route", route}});
  }
  for (const auto& [name, count] :
       {std::pair{"claim", &stats.claims}, {"settle", &stats.settles}}) {
    page.counter("database_calls", "Calls that succeeded.", *count, {{"call", name}});
  }
  page.counter("database_errors", "Calls that failed.", stats.database_errors);
  for (const auto& [reason, count] :
       {std::pair{"garbled", &stats.garbled_hints}, {"overflow", &stats.dropped_hints}}) {
    page.counter("hints_dropped", "Kafka messages dropped.", *count, {{"reason", reason}});
  }
  for (const auto& [lane, count] :
       {std::pair{"urgent", snapshot.hints.urgent}, {"bulk", snapshot.hints.bulk}}) {
    page.gauge("hints_waiting", "Kafka messages read and not yet claimed.", count,
               {{"lane", lane}});
  }
  page.gauge("requests_in_flight", "Requests claimed and not yet answered.",
             snapshot.held.unanswered_requests);
  page.gauge("notifications_leased", "Notifications claimed and not yet recorded.",
             snapshot.held.pushes);
  for (const char* component : {"database", "kafka", "fcm"}) {
    const bool ok = std::ranges::count(snapshot.problems, component, &Problem::component) == 0;
    page.gauge("healthy", "1 if the component has no problem.", ok ? 1 : 0,
               {{"component", component}});
  }
  return page.text();
}

}  // namespace notify::sender
