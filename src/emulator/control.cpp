#include "emulator/control.h"

#include <event2/bufferevent.h>
#include <sys/socket.h>

#include "emulator/arguments.h"

namespace notify::emulator {
namespace {

using Json = nlohmann::ordered_json;

Reply failure(int status, std::string_view message) {
  return {.status = status,
          .body = Json{{"error", message}}.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

std::string method_of(evhttp_request* request) {
  switch (evhttp_request_get_command(request)) {
    case EVHTTP_REQ_GET:
      return "GET";
    case EVHTTP_REQ_POST:
      return "POST";
    case EVHTTP_REQ_PUT:
      return "PUT";
    case EVHTTP_REQ_DELETE:
      return "DELETE";
    default:
      return "HEAD";
  }
}

const char* header_of(evhttp_request* request, const char* name) {
  return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

int64_t only_number(const std::string& body, const std::string& name) {
  Arguments arguments = Arguments::parse(body);
  const int64_t number = Arguments::required(name, arguments.whole(name));
  arguments.expect_no_more();
  return number;
}

}  // namespace

Control::Control(int listener, Server& server)
    : server_(server),
      service_(server.service()),
      http_(serve_http1(
          server.base(), listener,
          [](evhttp_request* request, void* self) { static_cast<Control*>(self)->handle(request); },
          this)) {}

// libevent frees a request only once it is answered.
Control::~Control() {
  for (evhttp_request* request : hanging_) evhttp_send_error(request, HTTP_SERVUNAVAIL, nullptr);
}

void Control::handle(evhttp_request* request) {
  const std::string uri = evhttp_request_get_uri(request);
  const std::string path = uri.substr(0, uri.find('?'));
  if (header_of(request, "Origin")) {
    return send_http1(request, failure(403, "web pages may not control the emulator"));
  }
  if (path == "/" || path.starts_with("/computeMetadata/")) return serve_metadata(request, path);
  try {
    send_http1(request, run(method_of(request) + " " + path, body_of(request)));
  } catch (const std::invalid_argument& error) {
    send_http1(request, failure(400, error.what()));
  } catch (const std::exception& error) {
    send_http1(request, failure(500, error.what()));
  }
}

void Control::serve_metadata(evhttp_request* request, std::string_view path) {
  evkeyvalq* headers = evhttp_request_get_output_headers(request);
  evhttp_add_header(headers, "Metadata-Flavor", "Google");
  const auto send_text = [&](int status, const std::string& text) {
    evhttp_add_header(headers, "Content-Type", "application/text");
    send_http1(request, {.status = status, .body = text});
  };
  if (path == "/") return send_text(200, "computeMetadata/\n");
  if (const char* flavor = header_of(request, "Metadata-Flavor");
      !flavor || std::string_view(flavor) != "Google") {
    return send_text(403, "Missing Metadata-Flavor:Google header.\n");
  }
  if (path == "/computeMetadata/v1/project/project-id") {
    return send_text(200, service_.accounts().first().project);
  }
  if (path != "/computeMetadata/v1/instance/service-accounts/default/token") {
    return send_text(404, "Not found.\n");
  }
  const Reply reply = service_.oauth().issue_to_instance();
  if (reply.action == Action::kHang) return hanging_.push_back(request);
  if (reply.action == Action::kResetConnection) {
    evhttp_connection* connection = evhttp_request_get_connection(request);
    shutdown(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), SHUT_RDWR);
    return send_text(503, "");  // cannot be written, but frees the request
  }
  send_http1(request, reply);
}

Reply Control::run(const std::string& command, const std::string& body) {
  OAuth& oauth = service_.oauth();
  if (command == "GET /stats") return {.status = 200, .body = stats_json()};
  if (command == "DELETE /stats") {
    service_.stats().reset();
  } else if (command == "PUT /latency") {
    service_.set_latency(std::chrono::milliseconds(only_number(body, "ms")));
  } else if (command == "POST /rules") {
    service_.rules().add(rule_from_json(body));
  } else if (command == "DELETE /rules") {
    service_.rules().clear();
    oauth.set_fault(nullptr);
  } else if (command == "POST /connections/goaway") {
    server_.for_each_connection(&Connection::go_away);
  } else if (command == "POST /connections/drop") {
    server_.for_each_connection(&Connection::drop);
  } else if (command == "POST /connections/silence") {
    server_.for_each_connection(&Connection::silence);
  } else if (command == "PUT /access-tokens/lifetime") {
    oauth.set_lifetime(std::chrono::seconds(only_number(body, "seconds")));
  } else if (command == "DELETE /access-tokens") {
    oauth.revoke_all();
  } else if (command == "PUT /access-tokens/fault") {
    Arguments arguments = Arguments::parse(body);
    const Answer& answer = token_answer(Arguments::required("answer", arguments.text("answer")));
    const auto times = arguments.whole("times");
    arguments.expect_no_more();
    oauth.set_fault(&answer, times);
  } else if (command == "DELETE /access-tokens/fault") {
    oauth.set_fault(nullptr);
  } else if (command == "POST /keys/rotate") {
    Arguments arguments = Arguments::parse(body);
    const auto project = arguments.text("project");
    arguments.expect_no_more();
    service_.accounts().rotate_key(project.value_or(service_.accounts().first().project));
  } else {
    return failure(404, "unknown command " + command);
  }
  return {.status = 200, .body = "{}\n"};
}

std::string Control::stats_json() const {
  const Stats& stats = service_.stats();
  Json answers = Json::object();
  for (const auto& [name, count] : stats.answers) answers[std::string(name)] = count;
  const Json all{{"requests", stats.requests},
                 {"delivered", stats.delivered},
                 {"unanswered", stats.unanswered},
                 {"answers", answers},
                 {"token_requests", stats.token_requests},
                 {"tokens_issued", stats.tokens_issued},
                 {"connections_open", server_.open_connections()},
                 {"connections_total", stats.connections_total},
                 {"peak_streams", stats.peak_streams},
                 {"stream_limit_errors", stats.stream_limit_errors},
                 {"in_flight", stats.in_flight},
                 {"peak_in_flight", stats.peak_in_flight},
                 {"first_at_us", stats.first_at_us},
                 {"last_at_us", stats.last_at_us}};
  return all.dump(2) + "\n";
}

}  // namespace notify::emulator
