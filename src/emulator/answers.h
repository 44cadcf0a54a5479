// Everything that the send and token endpoints can answer, by name.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "emulator/http.h"

namespace notify::emulator {

struct Answer {
  std::string_view name;
  int status = 0;
  std::string body{};
  std::string summary{};
  Action action = Action::kRespond;
  bool delivers = false;
};

std::span<const Answer> send_answers();
std::span<const Answer> token_answers();

// Both throw std::invalid_argument for an unknown name.
const Answer& send_answer(std::string_view name);
const Answer& token_answer(std::string_view name);

// Which details a 400 carries. FCM's JSON parser reports the field alone; its later checks add an
// FcmError.
enum class Stage { kParsing, kChecking };

Answer invalid_argument(std::string_view name, Stage stage, std::string_view field,
                        std::string_view message);
Answer oauth_error(std::string_view name, int status, std::string_view code,
                   std::string_view description);

// Fills in the project, where the body names it.
Reply to_reply(const Answer& answer, std::string_view project = {});

}  // namespace notify::emulator
