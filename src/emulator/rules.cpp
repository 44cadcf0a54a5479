#include "emulator/rules.h"

#include <sstream>

#include "emulator/arguments.h"

namespace notify::emulator {
namespace {

Rule to_rule(Arguments arguments) {
  Rule rule;
  rule.token = Arguments::required("token", arguments.text("token"));
  if (rule.token.empty()) throw std::invalid_argument("the token is empty; * means every token");
  rule.answer = &send_answer(Arguments::required("answer", arguments.text("answer")));
  rule.project = arguments.text("project").value_or("");
  rule.times = arguments.whole("times");
  rule.probability = arguments.fraction("probability").value_or(rule.probability);
  rule.seed = static_cast<uint32_t>(arguments.whole("seed").value_or(rule.seed));
  if (const auto seconds = arguments.whole("retry_after")) rule.retry_after.emplace(*seconds);
  rule.retry_after_as_date = arguments.flag("retry_after_as_date").value_or(false);
  if (const auto ms = arguments.whole("latency_ms")) rule.latency.emplace(*ms);
  arguments.expect_no_more();
  return rule;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

}  // namespace

Rule parse_rule(std::string_view text) {
  nlohmann::json values = nlohmann::json::object();
  std::istringstream parts{std::string(text)};
  for (std::string part; std::getline(parts, part, ',');) {
    const size_t equals = part.rfind('=');  // a token may itself hold one
    if (equals == std::string::npos) {
      throw std::invalid_argument("expected TOKEN=ANSWER[,OPTION=VALUE]...");
    }
    const std::string name = trimmed(part.substr(0, equals));
    const std::string value = trimmed(part.substr(equals + 1));
    if (values.empty()) {
      values = {{"token", name}, {"answer", value}};
    } else if (name != "project" && nlohmann::json::accept(value)) {
      values[name] = nlohmann::json::parse(value);
    } else {
      values[name] = value;
    }
  }
  return to_rule(Arguments(values));
}

Rule rule_from_json(std::string_view json) {
  return to_rule(Arguments::parse(json));
}

void Rules::add(Rule rule) {
  const std::minstd_rand random(std::mt19937(rule.seed)());  // near seeds must not draw alike
  if (rule.token.ends_with('*')) {
    rule.token.pop_back();
    prefixes_.push_back({std::move(rule), random});
  } else {
    std::string token = rule.token;
    exact_.emplace(std::move(token), Entry{std::move(rule), random});
  }
}

void Rules::clear() {
  exact_.clear();
  prefixes_.clear();
}

const Rule* Rules::take(std::string_view project, std::string_view token) {
  for (auto [at, end] = exact_.equal_range(token); at != end; ++at) {
    if (at->second.take(project)) return &at->second.rule;
  }
  for (Entry& entry : prefixes_) {
    if (token.starts_with(entry.rule.token) && entry.take(project)) return &entry.rule;
  }
  return nullptr;
}

bool Rules::Entry::take(std::string_view project) {
  if (rule.times == 0 || (!rule.project.empty() && rule.project != project)) return false;
  if (!std::bernoulli_distribution(rule.probability)(random)) return false;
  if (rule.times) --*rule.times;
  return true;
}

}  // namespace notify::emulator
