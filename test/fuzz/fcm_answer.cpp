// Any body has a meaning and a short, plain summary, and only a 400 or a 404 condemns a device.
#include "fuzz.h"
#include "sender/fcm/answer.h"

void notify::fuzz::run(std::string_view input) {
  using sender::fcm::Meaning;
  for (const long status : {400, 401, 403, 404, 429, 503}) {
    const auto answer = sender::fcm::interpret({.status = status, .body = std::string{input}});
    require(answer.meaning != Meaning::kAccepted);
    require(status == 400 || status == 404 ||
            (answer.meaning != Meaning::kDeadTarget && answer.meaning != Meaning::kSuspectTarget));
    require(answer.summary.size() < 400);
    require(std::ranges::all_of(answer.summary, [](char c) { return c >= ' ' && c <= '~'; }));
  }
}
