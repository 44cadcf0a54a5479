// The log, on standard error. Never pass a token, a key or a notification's text.
#pragma once

#include <string>
#include <string_view>

#include "sender/clock.h"

namespace notify::sender::log {

enum class Format { kText, kJson };

void set_up(Format format);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

// Control characters and runs of spaces become one space.
std::string one_line(std::string_view text);

// Warns of a lasting trouble when it starts or changes, and says when it ends.
class Trouble {
 public:
  void report(const std::string& message);
  void clear(std::string_view recovery);

 private:
  std::string current_;
};

// Lets a few lines a minute through.
class Throttle {
 public:
  bool allows();

 private:
  Time minute_start_ = kLongAgo;
  int lines_ = 0;
};

}  // namespace notify::sender::log
