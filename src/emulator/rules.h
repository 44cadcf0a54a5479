// Which requests get a chosen answer instead of success.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/answers.h"

namespace notify::emulator {

struct Rule {
  std::string token = "*";  // exact, or a prefix followed by *
  std::string project{};    // empty: any
  const Answer* answer = nullptr;
  std::optional<int64_t> times{};
  double probability = 1;
  uint32_t seed = 1;
  std::optional<std::chrono::seconds> retry_after{};
  bool retry_after_as_date = false;
  std::optional<std::chrono::milliseconds> latency{};
};

// Reads TOKEN=ANSWER[,times=N][,probability=P]... Throws std::invalid_argument.
Rule parse_rule(std::string_view text);

// Reads the control API's JSON form. Throws std::invalid_argument.
Rule rule_from_json(std::string_view json);

class Rules {
 public:
  void add(Rule rule);
  void clear();

  // Uses up one turn of the first rule that applies: exact tokens before prefixes, each in the
  // order added. The pointer lasts until the rules change.
  const Rule* take(std::string_view project, std::string_view token);

 private:
  struct Entry {
    Rule rule;
    std::minstd_rand random;

    bool take(std::string_view project);
  };

  std::multimap<std::string, Entry, std::less<>> exact_;
  std::vector<Entry> prefixes_;
};

}  // namespace notify::emulator
