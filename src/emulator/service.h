// What Google would answer, apart from how the bytes travel.
#pragma once

#include <chrono>

#include "emulator/accounts.h"
#include "emulator/http.h"
#include "emulator/message_check.h"
#include "emulator/oauth.h"
#include "emulator/request_log.h"
#include "emulator/rules.h"
#include "emulator/stats.h"

namespace notify::emulator {

constexpr std::string_view kTokenPath = "/token";

class Service {
 public:
  Service(Accounts accounts, RequestLog& log) : accounts_(std::move(accounts)), log_(log) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  Reply handle(const Request& request, uint64_t connection);

  void set_latency(std::chrono::milliseconds latency) { latency_ = latency; }
  Accounts& accounts() { return accounts_; }
  OAuth& oauth() { return oauth_; }
  Rules& rules() { return rules_; }
  Stats& stats() { return stats_; }

 private:
  Reply send(const Request& request, std::string_view project, uint64_t connection);
  void count(const Arrival& arrival);

  Accounts accounts_;
  RequestLog& log_;
  Stats stats_;
  OAuth oauth_{accounts_, stats_};
  Rules rules_;
  MessageChecker checker_;
  const Answer& ok_ = send_answer("ok");
  std::chrono::milliseconds latency_{0};
  uint64_t accepted_ = 0;
};

}  // namespace notify::emulator
