#include "sender/database.h"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "sender/log.h"

namespace notify::sender {
namespace {

using Kind = DatabaseError::Kind;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr int kSilenceMs = 30'000;
constexpr Oid kBytea = 17;

// The connection string overrides what comes before it.
constexpr std::array<const char*, 9> kKeywords{"fallback_application_name",
                                               "connect_timeout",
                                               "keepalives_idle",
                                               "keepalives_interval",
                                               "keepalives_count",
                                               "tcp_user_timeout",
                                               "dbname",
                                               "client_encoding",
                                               nullptr};

std::array<const char*, 9> values_for(const std::string& conninfo) {
  return {"notify-sender", "5", "10", "3", "3", "20000", conninfo.c_str(), "UTF8", nullptr};
}

void check_syntax(const std::string& conninfo) {
  const bool is_plain_name =
      conninfo.find('=') == std::string::npos && conninfo.find("://") == std::string::npos;
  if (is_plain_name) return;
  if (conninfo.find("://") < conninfo.find('=') && !conninfo.starts_with("postgresql://") &&
      !conninfo.starts_with("postgres://")) {
    throw std::invalid_argument("--database: a URI must start with postgresql://");
  }
  char* error = nullptr;
  PQconninfoFree(PQconninfoParse(conninfo.c_str(), &error));
  if (error == nullptr) return;
  std::string reason = log::one_line(error);
  PQfreemem(error);
  // libpq quotes what it could not parse, which may be the password.
  if (reason.starts_with("missing \"=\"")) {
    reason = "a word has no \"=\"; write name=value, and put a value with spaces in single quotes";
  } else if (!reason.starts_with("invalid connection option")) {
    reason.erase(std::min(reason.find(": \""), reason.size()));
    reason.erase(std::min(reason.find(" \""), reason.size()));
  }
  throw std::invalid_argument("--database is not a valid connection string: " + reason);
}

std::string field(const PGresult* result, int code) {
  const char* value = PQresultErrorField(result, code);
  return value != nullptr ? value : "";
}

std::string explain(const PGresult* result, const std::string& state) {
  const std::string message = field(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == "3F000" || state == "42883") {
    return "notify_ext is not installed in this database; run CREATE EXTENSION notify_ext, or "
           "correct --database";
  }
  if (state == "42501") return message + "; GRANT notify_sender to the sender's role";
  const std::string hint = field(result, PG_DIAG_MESSAGE_HINT);
  return message + " (SQLSTATE " + state + ")" + (hint.empty() ? "" : ". " + hint);
}

void log_notice(void*, const PGresult* notice) {
  thread_local log::Throttle throttle;
  if (throttle.allows()) log::warn("PostgreSQL: " + field(notice, PG_DIAG_MESSAGE_PRIMARY));
}

}  // namespace

Database::Database(std::string conninfo)
    : conninfo_(std::move(conninfo)), connection_(nullptr, PQfinish) {
  check_syntax(conninfo_);
}

bool Database::try_connect() {
  connection_.reset(PQconnectdbParams(kKeywords.data(), values_for(conninfo_).data(), 1));
  return PQstatus(connection_.get()) == CONNECTION_OK;
}

void Database::connect() {
  if (connection_) return;
  if (!try_connect()) {
    const PGPing ping = PQpingParams(kKeywords.data(), values_for(conninfo_).data(), 1);
    const bool hopeless = ping == PQPING_OK || ping == PQPING_NO_ATTEMPT;
    if (!hopeless || !try_connect()) {  // the server may have come up just before the ping
      const std::string reason = log::one_line(PQerrorMessage(connection_.get()));
      connection_.reset();
      const bool refused = hopeless || reason.starts_with("invalid ");  // such as a port's number
      throw DatabaseError(refused ? Kind::kRefused : Kind::kUnreachable,
                          "cannot connect to PostgreSQL: " + reason);
    }
  }
  PQsetNoticeReceiver(connection_.get(), log_notice, nullptr);
  PQsetnonblocking(connection_.get(), 1);
}

std::vector<std::string> Database::query(const char* sql,
                                         const std::vector<std::string>& arguments) {
  std::vector<const char*> values;
  values.reserve(arguments.size());
  for (const std::string& argument : arguments) values.push_back(argument.c_str());
  return run(sql, values, nullptr);
}

std::string Database::call(const char* sql, const std::string& bytes) {
  const int size = static_cast<int>(bytes.size());
  std::vector<std::string> row = run(sql, {bytes.data()}, &size);
  return row.empty() ? std::string{} : std::move(row.front());
}

std::vector<std::string> Database::run(const char* sql, const std::vector<const char*>& values,
                                       const int* binary_size) {
  connect();
  PGconn* connection = connection_.get();
  const int format = binary_size != nullptr ? 1 : 0;
  if (PQsendQueryParams(connection, sql, static_cast<int>(values.size()),
                        format == 1 ? &kBytea : nullptr, values.data(), binary_size,
                        format == 1 ? &format : nullptr, format) == 0) {
    drop(PQerrorMessage(connection));
  }
  Result result{nullptr, PQclear};
  for (;;) {  // an error at commit follows the rows
    await_result();
    Result next{PQgetResult(connection), PQclear};
    if (!next) break;
    result = std::move(next);
  }
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    const std::string state = field(result.get(), PG_DIAG_SQLSTATE);
    // After a failover, a new connection may find the primary where this one has a standby.
    if (state.empty() || state == "25006" || PQstatus(connection) != CONNECTION_OK) {
      drop(PQerrorMessage(connection));
    }
    throw DatabaseError(state == "55P03" ? Kind::kLocked : Kind::kStatement,
                        explain(result.get(), state));
  }
  std::vector<std::string> row;
  for (int i = 0; PQntuples(result.get()) > 0 && i < PQnfields(result.get()); ++i) {
    row.emplace_back(PQgetvalue(result.get(), 0, i), PQgetlength(result.get(), 0, i));
  }
  return row;
}

// TCP's own timeouts do not notice a server that is frozen.
void Database::await_result() {
  PGconn* connection = connection_.get();
  for (;;) {
    const int unsent = PQflush(connection);
    if (unsent < 0) drop(PQerrorMessage(connection));
    if (unsent == 0 && PQisBusy(connection) == 0) return;
    pollfd socket{PQsocket(connection), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN),
                  0};
    if (poll(&socket, 1, kSilenceMs) == 0) drop("no answer in 30 s");
    if (PQconsumeInput(connection) == 0) drop(PQerrorMessage(connection));
  }
}

void Database::drop(const std::string& reason) {
  connection_.reset();
  throw DatabaseError(Kind::kUnreachable,
                      "lost the connection to PostgreSQL: " + log::one_line(reason));
}

}  // namespace notify::sender
