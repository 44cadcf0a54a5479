// A request and its reply, whichever HTTP version carries them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace notify::emulator {

// A longer body is refused unread.
constexpr size_t kMaxBodyBytes = 256 * 1024;

constexpr std::string_view kJsonType = "application/json; charset=UTF-8";
constexpr std::string_view kHtmlType = "text/html; charset=UTF-8";

struct Request {
  bool is_post = false;
  std::string path;
  std::string authorization;
  std::string body;
  bool body_too_long = false;
};

enum class Action {
  kRespond,
  kHang,
  kResetConnection,
  kRefuseStream,
  kResetStream,
  kEnhanceYourCalm,
};

struct Reply {
  Action action = Action::kRespond;
  int status = 0;
  std::string body{};
  std::string retry_after{};
  std::chrono::milliseconds delay{0};
  bool is_send = false;

  std::string_view content_type() const { return body.starts_with('{') ? kJsonType : kHtmlType; }
};

}  // namespace notify::emulator
