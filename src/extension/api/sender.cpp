// The procedures that a sender calls; protocol/messages.h describes them.
#include "extension/pg/function.h"
#include "extension/pg/memo.h"
#include "extension/pg/transaction.h"
#include "extension/queue/claim.h"
#include "extension/queue/settle.h"
#include "extension/queue/upkeep.h"
#include "extension/settings.h"
#include "protocol/codec.h"

namespace notify::api {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kLongestWait = 10s;

template <typename Request>
Request read_request(const pg::Arguments& args) {
  pg::is_installed();  // raises if the versions differ
  try {
    return protocol::decode<Request>(args.get<std::string_view>(0));
  } catch (const protocol::DecodeError& error) {
    throw pg::Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, error.what(),
                    "Run the notify-sender of the same release as the extension.");
  }
}

protocol::ClaimReply claim(const pg::Procedure& procedure, const protocol::ClaimRequest& request) {
  auto& claimer = pg::per_backend<queue::Claimer>();
  const bool may_wait = procedure.can_commit() && !settings::is_relayed_here();
  Clock::duration wait = std::min<Clock::duration>(1ms * request.wait_ms, kLongestWait);
  if (StatementTimeout > 0) wait = std::min<Clock::duration>(wait, 1ms * StatementTimeout / 2);
  const Clock::time_point deadline = Clock::now() + wait;
  for (;;) {
    protocol::ClaimReply reply;
    procedure.in_transaction([&] { reply = claimer.claim(request); });
    const bool found = reply.via_postgres + reply.hints_used.urgent + reply.hints_used.bulk > 0;
    if (found || reply.more || !may_wait || Clock::now() >= deadline) return reply;
    claimer.wait_for_work(std::chrono::ceil<core::Duration>(deadline - Clock::now()));
    // Settings are reloaded between statements, and this one may have closed the gate.
    if (ConfigReloadPending != 0) return reply;
  }
}

void stand_in_for_worker(const pg::Procedure& procedure) {
  if (queue::signals::worker_state().pid != 0) return;
  pg::per_backend<queue::Upkeep>().run([&](const auto& chore) { procedure.in_transaction(chore); });
}

}  // namespace
}  // namespace notify::api

NOTIFY_SQL_FUNCTION(notify_claim) {
  using namespace notify;
  const auto request = api::read_request<protocol::ClaimRequest>(args);
  std::string reply;
  {
    const pg::Procedure procedure{args.info()};
    api::stand_in_for_worker(procedure);  // first: no error may follow the claim's commit
    reply = protocol::encode(api::claim(procedure, request));
  }
  return args.row(reply);
}

NOTIFY_SQL_FUNCTION(notify_settle) {
  using namespace notify;
  auto request = api::read_request<protocol::SettleRequest>(args);
  std::string reply;
  pg::Procedure{args.info()}.in_transaction(
      [&] { reply = protocol::encode(queue::settle(std::move(request))); });
  return args.row(reply);
}
