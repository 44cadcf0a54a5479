#include "emulator/request_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstdio>
#include <ctime>
#include <nlohmann/json.hpp>

#include "emulator/files.h"
#include "emulator/text.h"

namespace notify::emulator {
namespace {

std::string json_string(std::string_view text) {
  if (is_word(text, "-_:")) return '"' + std::string(text) + '"';
  return nlohmann::json(text).dump();
}

std::string time_of_day(int64_t epoch_us) {
  const time_t seconds = epoch_us / 1'000'000;
  tm local{};
  localtime_r(&seconds, &local);
  char text[48];
  std::snprintf(text, sizeof text, "%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min, local.tm_sec,
                static_cast<int>(epoch_us / 1000 % 1000));
  return text;
}

bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

std::string printable(std::string_view utf8) {
  std::string result;
  while (!utf8.empty()) {
    const auto lead = static_cast<unsigned char>(utf8[0]);
    const auto ones = static_cast<size_t>(std::countl_one(lead));
    const std::string_view bytes = utf8.substr(0, std::max<size_t>(ones, 1));
    char32_t code = lead & (0x7fU >> ones);
    for (const char next : bytes.substr(1)) code = code << 6 | (next & 0x3f);
    if (code == '\n') {
      result += "\\n";
    } else if (is_control(code)) {
      char escape[16];
      std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned>(code));
      result += escape;
    } else {
      result += bytes;
    }
    utf8.remove_prefix(bytes.size());
  }
  return result;
}

RequestLog::RequestLog(LogFormat format, const std::string& file)
    : format_(format),
      fd_(file.empty() ? dup(STDOUT_FILENO)
                       : open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644)) {
  if (fd_ < 0) throw_errno("cannot open the log " + file);
}

RequestLog::~RequestLog() {
  close(fd_);
}

void RequestLog::add(const Arrival& arrival) {
  switch (format_) {
    case LogFormat::kText:
      return add_text(arrival);
    case LogFormat::kJson:
      return add_json(arrival);
    case LogFormat::kCompact:
      return add_compact(arrival);
    case LogFormat::kNone:
      return;
  }
}

void RequestLog::flush() {
  if (!write_all(fd_, buffer_)) throw_errno("cannot write the log");
  buffer_.clear();
}

void RequestLog::add_text(const Arrival& arrival) {
  const CheckedMessage& message = arrival.message;
  const Answer& answer = arrival.answer;
  append(time_of_day(arrival.at_us), arrival.delivered ? "  push to " : "  no push to ",
         message.target.empty() ? "nobody" : printable(message.target));
  if (!message.title.empty()) append("  \"", printable(message.title), "\"");
  if (!message.body.empty()) append("  \"", printable(message.body), "\"");
  if (const std::string data = arrival.source.data_json(); data != "null") {
    append("  ", printable(data));
  }
  if (message.validate_only) append("  [validate_only]");
  if (answer.name != "ok") {
    append("  [", answer.status ? std::to_string(answer.status) + " " : "", answer.name,
           arrival.refused ? ": " + printable(answer.summary) : "", "]");
  }
  append("\n");
}

void RequestLog::add_json(const Arrival& arrival) {
  const Answer& answer = arrival.answer;
  append(R"({"at_us":)", std::to_string(arrival.at_us));
  append(R"(,"project":)", json_string(arrival.project));
  append(R"(,"token":)", json_string(arrival.message.target));
  append(R"(,"notify_id":)", json_string(arrival.message.notify_id));
  append(R"(,"connection":)", std::to_string(arrival.connection));
  append(R"(,"status":)", std::to_string(answer.status));
  append(R"(,"answer":)", json_string(answer.name));
  if (arrival.refused) append(R"(,"error":)", json_string(answer.summary));
  append(R"(,"delivered":)", arrival.delivered ? "true" : "false");
  append(R"(,"message":)", arrival.source.message_json(), "}\n");
}

void RequestLog::add_compact(const Arrival& arrival) {
  const std::string_view id = arrival.message.notify_id;
  append(std::to_string(arrival.at_us), " ", is_word(id, "-_") ? id : "-",
         arrival.delivered ? " 1\n" : " 0\n");
}

}  // namespace notify::emulator
