// Writes a line for each send request.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "emulator/answers.h"
#include "emulator/message_check.h"

namespace notify::emulator {

enum class LogFormat { kText, kJson, kCompact, kNone };

struct Arrival {
  int64_t at_us;
  uint64_t connection;
  std::string_view project;
  const Answer& answer;
  bool refused;  // by a check, rather than by a rule
  bool delivered;
  const CheckedMessage& message;
  const MessageChecker& source;
};

// Escapes whatever could move a terminal's cursor, reorder a line or forge another.
std::string printable(std::string_view utf8);

class RequestLog {
 public:
  // Appends to `file`, or to standard output if that is empty.
  RequestLog(LogFormat format, const std::string& file);
  ~RequestLog();
  RequestLog(const RequestLog&) = delete;
  RequestLog& operator=(const RequestLog&) = delete;

  void add(const Arrival& arrival);
  void flush();

 private:
  void add_text(const Arrival& arrival);
  void add_json(const Arrival& arrival);
  void add_compact(const Arrival& arrival);

  template <typename... Parts>
  void append(const Parts&... parts) {
    (buffer_.append(parts), ...);
  }

  LogFormat format_;
  int fd_;
  std::string buffer_;
};

}  // namespace notify::emulator
