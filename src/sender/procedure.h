// Calls claim or settle, and deals with failure in one way for both.
#pragma once

#include <optional>
#include <string>

#include "protocol/codec.h"
#include "sender/database.h"
#include "sender/log.h"
#include "sender/stats.h"

namespace notify::sender {

template <typename Request, typename Reply>
class Procedure {
 public:
  Procedure(const std::string& name, const std::string& conninfo, Stats& stats)
      : name_(name), sql_("CALL notify_ext." + name + "($1)"), database_(conninfo), stats_(stats) {}

  // After a failure it logs the cause, pauses, and returns nothing.
  std::optional<Reply> call(const Request& request, const std::stop_token& stop) {
    try {
      auto reply = protocol::decode<Reply>(database_.call(sql_.c_str(), protocol::encode(request)));
      trouble_.clear(name_ + " works again");
      backoff_.reset();
      return reply;
    } catch (const DatabaseError& error) {
      if (error.kind == DatabaseError::Kind::kLocked) {
        pause_for(50ms, stop);
        return std::nullopt;
      }
      trouble_.report(name_ + " is waiting: " + error.what());
    } catch (const protocol::DecodeError& error) {
      trouble_.report(name_ + " is waiting: " + error.what() +
                      "; run the same release of the sender and the extension");
      pause_for(10s, stop);  // each try may lease rows in vain
    }
    ++stats_.database_errors;
    pause_for(backoff_.next(), stop);
    return std::nullopt;
  }

 private:
  std::string name_;
  std::string sql_;
  Database database_;
  Stats& stats_;
  log::Trouble trouble_;
  Backoff backoff_{20ms, 1s};
};

}  // namespace notify::sender
