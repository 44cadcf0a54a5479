#include "emulator/service.h"

#include <event2/util.h>

#include <ctime>

#include "emulator/text.h"

namespace notify::emulator {
namespace {

using Clock = std::chrono::system_clock;

// Empty if `path` is not that of the send endpoint.
std::string_view project_in(std::string_view path) {
  constexpr std::string_view kBefore = "/v1/projects/";
  constexpr std::string_view kAfter = "/messages:send";
  if (!path.starts_with(kBefore)) return {};
  path.remove_prefix(kBefore.size());
  if (!path.ends_with(kAfter)) return {};
  path.remove_suffix(kAfter.size());
  return is_project_id(path) ? path : std::string_view();
}

std::string retry_after(const Rule& rule, Clock::time_point now) {
  if (!rule.retry_after) return "";
  if (!rule.retry_after_as_date) return std::to_string(rule.retry_after->count());
  const time_t when =
      Clock::to_time_t(std::chrono::ceil<std::chrono::seconds>(now) + *rule.retry_after);
  tm utc{};
  char date[64];
  evutil_date_rfc1123(date, sizeof date, gmtime_r(&when, &utc));
  return date;
}

std::string success_body(std::string_view project, int64_t at_us, uint64_t number) {
  std::string body;
  body.reserve(project.size() + 96);
  body.append("{\n  \"name\": \"projects/").append(project).append("/messages/0:");
  body.append(std::to_string(at_us)).append("%").append(std::to_string(number)).append("\"\n}\n");
  return body;
}

}  // namespace

Reply Service::handle(const Request& request, uint64_t connection) {
  const std::string_view path = std::string_view(request.path).substr(0, request.path.find('?'));
  if (request.is_post) {
    if (const auto project = project_in(path); !project.empty()) {
      return send(request, project, connection);
    }
    if (path == kTokenPath) return oauth_.exchange(request.body);
  }
  return to_reply(send_answer("not-found-html"));
}

Reply Service::send(const Request& request, std::string_view project, uint64_t connection) {
  const auto now = Clock::now();
  const int64_t at_us = duration_cast<std::chrono::microseconds>(now.time_since_epoch()).count();
  const CheckedMessage message = checker_.check(request);

  const Answer* refusal = oauth_.refusal(request.authorization, project, now);
  if (!refusal && message.refusal) refusal = &*message.refusal;
  const Rule* rule = refusal ? nullptr : rules_.take(project, message.target);
  const Answer& answer = refusal ? *refusal : rule ? *rule->answer : ok_;

  const Arrival arrival{.at_us = at_us,
                        .connection = connection,
                        .project = project,
                        .answer = answer,
                        .refused = refusal != nullptr,
                        .delivered = answer.delivers && !message.validate_only,
                        .message = message,
                        .source = checker_};
  count(arrival);
  log_.add(arrival);

  Reply reply = to_reply(answer, project);
  if (&answer == &ok_) reply.body = success_body(project, at_us, ++accepted_);
  reply.is_send = true;
  reply.delay = rule ? rule->latency.value_or(latency_) : latency_;
  if (rule) reply.retry_after = retry_after(*rule, now + reply.delay);
  return reply;
}

void Service::count(const Arrival& arrival) {
  if (stats_.requests++ == 0) stats_.first_at_us = arrival.at_us;
  stats_.last_at_us = arrival.at_us;
  if (arrival.delivered) ++stats_.delivered;
  ++stats_.answers[arrival.answer.name];
}

}  // namespace notify::emulator
