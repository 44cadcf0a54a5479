// The emulator judges any body, and what it logs of one is a line of JSON.
#include <nlohmann/json.hpp>

#include "emulator/message_check.h"
#include "fuzz.h"

void notify::fuzz::run(std::string_view input) {
  static emulator::MessageChecker checker;
  const emulator::Request request{.body = std::string{input}};
  const emulator::CheckedMessage checked = checker.check(request);
  if (checked.refusal) {
    static_cast<void>(nlohmann::json(checked.refusal->summary).dump());  // throws unless UTF-8
  } else {
    require(!checked.target.empty() && nlohmann::json::accept(input));
  }
  for (const std::string& logged : {checker.message_json(), checker.data_json()}) {
    require(logged.find('\n') == std::string::npos && nlohmann::json::accept(logged));
  }
}
