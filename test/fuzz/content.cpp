// options|title|body|data: what recording lets through is cut cleanly, and fits on every platform.
#include "core/content.h"

#include <nlohmann/json.hpp>

#include "emulator/message_check.h"
#include "fuzz.h"
#include "sender/fcm/payload.h"

namespace notify::fuzz {
namespace {

void check_cut(std::string_view whole, std::string_view cut) {
  constexpr std::string_view kEllipsis = "…";
  require(is_text(cut));
  require(cut == whole || cut.empty() ||
          (cut.ends_with(kEllipsis) &&
           whole.starts_with(cut.substr(0, cut.size() - kEllipsis.size()))));
}

void check_payloads(const protocol::Push& push) {
  static emulator::MessageChecker checker;
  for (const auto platform :
       {core::Platform::kIos, core::Platform::kAndroid, core::Platform::kWeb}) {
    emulator::Request request;
    sender::fcm::write_payload(push, {.token = "t", .platform = platform}, 1'800'000'000,
                               request.body);
    const auto message = nlohmann::json::parse(request.body).at("message");
    require(message.at("data").at("notify_id") == std::to_string(push.id));
    // A platform's block is the caller's own, and may hold anything.
    const auto refusal = checker.check(request).refusal;
    require(!refusal || (!push.options.empty() && refusal->name != "too-large"));
  }
}

}  // namespace

void run(std::string_view input) {
  if (!is_text(input)) return;
  core::Part options;
  try {
    options = core::prepare_options(take_part(input));
  } catch (const core::UsageError& error) {
    return require(is_text(error.what()));
  }
  if (!options.json.empty()) require(core::prepare_options(options.json).json == options.json);

  const std::string_view title = take_part(input);
  std::string body{take_part(input)};
  while (!body.empty() && body.size() < core::kPayloadBytes) body += std::string{body};
  const std::string data = input.empty() ? "" : nlohmann::json{{"k", input}}.dump();
  const auto room = core::text_room(data.size(), options.bytes);
  if (!room) return;
  check_cut(title, core::fit_text(title, body, input.size()).title);
  const core::Text text = core::fit_text(title, body, *room);
  check_cut(title, text.title);
  check_cut(body, text.body);
  check_payloads({.id = INT64_MAX,
                  .silent = body.empty(),
                  .title = text.title,
                  .body = text.body,
                  .data = data,
                  .options = options.json,
                  .ttl_seconds = INT32_MAX});
}

}  // namespace notify::fuzz
