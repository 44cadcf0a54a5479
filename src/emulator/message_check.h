// Reads the body of a send request, and checks it as FCM does.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "emulator/answers.h"

namespace notify::emulator {

// The views last until the next check. They are filled in as far as possible for a refused
// request too.
struct CheckedMessage {
  std::optional<Answer> refusal;
  bool validate_only = false;
  std::string_view target;
  std::string_view notify_id;
  std::string_view title;
  std::string_view body;
};

class MessageChecker {
 public:
  MessageChecker();
  ~MessageChecker();

  CheckedMessage check(const Request& request);

  // Parts of the last request, on one line; "null" if it had none.
  std::string message_json() const;
  std::string data_json() const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace notify::emulator
