#include "extension/queue/settle.h"

#include <set>

#include "extension/queue/transitions.h"

namespace notify::queue {
namespace {

using core::Verdict;
using protocol::Report;

constexpr std::size_t kAnswerBytes = 300;
constexpr std::int64_t kLongestRetryAfterMs = INT32_MAX;

bool is_leased_at(const optional<Found<Work>>& work, std::int32_t version) {
  return work && work->state == State::kSending && work->version == version;
}

// A registration that the app has renewed since the claim, or is renewing now, stays.
void remove_dead_devices(Store& store, const Report& report) {
  std::set<std::pair<std::int64_t, std::int64_t>> dead;
  for (const auto& result : report.results) {
    if (result.verdict == Verdict::kDeadTarget) dead.emplace(result.device, result.revision);
  }
  const auto message = dead.empty() ? std::nullopt : store.messages.find(report.id);
  if (!message) return;
  for (auto& scan = store.devices.seek(Device::kByUser, message->user_id); !dead.empty();) {
    const auto device = scan.next();
    if (!device) return;
    if (dead.erase({core::device_id(device->token), device->revision()}) > 0) {
      store.devices.remove(*device);
    }
  }
}

bool record_late(Transitions& transitions, const Report& report) {
  std::vector<std::int64_t> accepted;
  for (const auto& result : report.results) {
    if (result.verdict == Verdict::kAccepted) accepted.push_back(result.device);
  }
  return accepted.empty() || transitions.note_late_success(report.id, report.version, accepted);
}

bool record(Transitions& transitions, const Report& report) {
  auto work = transitions.store.work.find(report.id);
  if (!work || !is_leased_at(work, report.version)) return record_late(transitions, report);
  core::Progress progress = progress_of(*work);
  for (const auto& result : report.results) {
    const std::chrono::milliseconds retry_after{
        std::clamp<std::int64_t>(result.retry_after_ms, 0, kLongestRetryAfterMs)};
    progress.note_answer(result.device, result.verdict, retry_after,
                         std::string_view{result.answer}.substr(0, kAnswerBytes));
  }
  return work->sliced ? transitions.put_back(*work, progress)
                      : transitions.end_round(*work, progress);
}

}  // namespace

protocol::SettleReply settle(protocol::SettleRequest request) {
  Store store{pg::Wait::kNever};
  Transitions transitions{store};
  protocol::SettleReply reply;
  std::ranges::sort(request.reports, {}, &Report::id);  // as the rows lie
  for (const Report& report : request.reports) {
    remove_dead_devices(store, report);
    if (!record(transitions, report)) reply.busy.push_back(report.id);
  }
  for (const protocol::Lease& lease : request.renewals) {
    if (auto work = store.work.find(lease.id); work && is_leased_at(work, lease.version)) {
      work->held_since = store.now();
      store.work.update(*work);  // if it is busy, the next renewal is soon enough
    }
  }
  transitions.flush();
  return reply;
}

}  // namespace notify::queue
