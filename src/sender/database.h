// One connection to PostgreSQL, made again whenever it is lost. It keeps no session state, so it
// works through a transaction pooler.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct pg_conn;

namespace notify::sender {

class DatabaseError : public std::runtime_error {
 public:
  enum class Kind {
    kUnreachable,
    kRefused,  // the server is up, and will not have this login
    kLocked,   // one of our tables, for the moment
    kStatement,
  };

  DatabaseError(Kind cause, const std::string& message) : runtime_error(message), kind(cause) {}
  Kind kind;
};

class Database {
 public:
  // Does not connect yet. Throws std::invalid_argument if `conninfo` is malformed.
  explicit Database(std::string conninfo);

  // These throw DatabaseError.
  void connect();
  // The first row, as text; empty if there is none.
  std::vector<std::string> query(const char* sql, const std::vector<std::string>& arguments = {});
  // One bytea in, one out.
  std::string call(const char* sql, const std::string& bytes);

 private:
  bool try_connect();
  std::vector<std::string> run(const char* sql, const std::vector<const char*>& values,
                               const int* binary_size);
  void await_result();
  [[noreturn]] void drop(const std::string& reason);

  std::string conninfo_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace notify::sender
