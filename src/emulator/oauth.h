// Google's token endpoint, and the access tokens that it has issued.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "emulator/accounts.h"
#include "emulator/answers.h"
#include "emulator/stats.h"

namespace notify::emulator {

class OAuth {
 public:
  using Time = std::chrono::system_clock::time_point;

  OAuth(const Accounts& accounts, Stats& stats) : accounts_(accounts), stats_(stats) {}

  // Trades the signed JWT in a form for an access token.
  Reply exchange(const std::string& form);

  // The metadata server's reply: a token for the first project.
  Reply issue_to_instance();

  // Why this Authorization header may not send to `project`, or null if it may.
  const Answer* refusal(std::string_view authorization, std::string_view project, Time now) const;

  void set_lifetime(std::chrono::seconds lifetime) { lifetime_ = lifetime; }
  void revoke_all() { grants_.clear(); }
  void set_fault(const Answer* answer, std::optional<int64_t> times = {});

 private:
  struct Grant {
    const Account* account;
    Time expires;
  };

  const Answer* take_fault();
  Reply verify(std::string_view assertion);
  Reply issue(const Account& account);

  const Accounts& accounts_;
  Stats& stats_;
  std::chrono::seconds lifetime_{0};
  std::map<std::string, Grant, std::less<>> grants_;
  const Answer* fault_ = nullptr;
  std::optional<int64_t> fault_times_;
};

}  // namespace notify::emulator
