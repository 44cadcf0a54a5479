#include "sender/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/json_text.h"

namespace notify::sender::log {
namespace {

constexpr int kLinesAMinute = 10;

Format chosen_format = Format::kText;

spdlog::logger& logger() {
  static spdlog::logger instance{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  std::string line = one_line(message);
  if (chosen_format == Format::kJson) line = core::json_string(line);
  logger().log(level, spdlog::string_view_t{line});
}

}  // namespace

void set_up(Format format) {
  chosen_format = format;
  logger().set_pattern(format == Format::kJson
                           ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                           : "%Y-%m-%dT%H:%M:%S.%eZ %l: %v",
                       spdlog::pattern_time_type::utc);
}

void info(std::string_view message) {
  write(spdlog::level::info, message);
}

void warn(std::string_view message) {
  write(spdlog::level::warn, message);
}

void error(std::string_view message) {
  write(spdlog::level::err, message);
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) > ' ' && c != '\x7f') {
      line += c;
    } else if (!line.empty() && line.back() != ' ') {
      line += ' ';
    }
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

void Trouble::report(const std::string& message) {
  if (message != current_) warn(message);
  current_ = message;
}

void Trouble::clear(std::string_view recovery) {
  if (!current_.empty()) info(recovery);
  current_.clear();
}

bool Throttle::allows() {
  const Time now = Clock::now();
  if (now - minute_start_ >= 1min) {
    minute_start_ = now;
    lines_ = 0;
  }
  if (lines_ == kLinesAMinute) return false;
  ++lines_;
  return true;
}

}  // namespace notify::sender::log
