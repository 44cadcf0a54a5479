#include "extension/queue/dispatch.h"

#include "extension/settings.h"

namespace notify::queue {
namespace {

using Result = Dispatcher::Result;

core::Platform parse_platform(std::string_view name) {
  if (name == "ios") return core::Platform::kIos;
  return name == "web" ? core::Platform::kWeb : core::Platform::kAndroid;
}

Result result_of(bool written) {
  return written ? Result::kDone : Result::kBusy;
}

}  // namespace

Dispatcher::Dispatcher(Transitions& transitions)
    : transitions_(transitions),
      store_(transitions.store),
      routing_(transitions.routing),
      default_zone_(settings::time_zone()) {}

Result Dispatcher::dispatch(Found<Work>& work, std::size_t room,
                            std::vector<protocol::Push>& pushes) {
  core::Progress progress = progress_of(work);
  const auto apply = [&](const core::Decision& decision) {
    return result_of(transitions_.apply(work, progress, decision));
  };
  const auto give_up = [&](std::string_view error) {
    progress.note_error(error);
    return apply(core::Ending{core::Status::kDead});
  };
  if (work.state == State::kSending && progress.note_lapse()) {
    return apply(core::Ending{core::Status::kDead});
  }
  const auto message = store_.messages.find(work.id);
  if (!message) return give_up("its message was deleted");

  const Category& category = routing_.category(work.category_id);
  const Recipient user = recipient(store_, message->user_id, default_zone_);
  const Instant expiry = core::expiry(message->due_at, message->expires_at, category.ttl);
  if (const auto decision = obstacle(work, *message, expiry, user)) return apply(*decision);

  const Digests::Place place = digests_.place(work, *message);
  if (place.busy) return Result::kBusy;
  if (place.decision) return apply(*place.decision);

  const std::size_t most = std::min(room, core::kSliceDevices);
  std::vector<protocol::Target> wanted = targets(message->user_id, progress, most + 1);
  if (wanted.empty()) return result_of(transitions_.end_round(work, progress));
  const bool sliced = wanted.size() > most;
  if (sliced && most < core::kSliceDevices && !pushes.empty()) return Result::kNoRoom;
  if (sliced) wanted.pop_back();

  Content content = composer_.compose(*message, user.locale, work.digest_count);
  if (!content.error.empty()) return give_up(content.error);

  if (progress.reached().empty()) {  // once it has reached the user, it has been counted
    const Ledger::Charge charge = transitions_.ledger.charge(work, message->user_id, user.zone);
    if (charge.result == Ledger::Charge::kBusy) return Result::kBusy;
    if (charge.result == Ledger::Charge::kOverCap) {
      return apply(core::over_cap(category.on_cap == "defer", charge.room_at));
    }
  }
  if (!transitions_.lease(work, progress, sliced)) return Result::kBusy;
  pushes.push_back({work.id, work.version, routing_.lane(stream_of(work)), message->silent,
                    std::move(content.title), std::move(content.body), std::move(content.data),
                    std::move(content.options),
                    std::chrono::floor<std::chrono::seconds>(expiry - store_.now()).count(),
                    std::move(wanted)});
  return Result::kDone;
}

optional<core::Decision> Dispatcher::obstacle(const Work& work, const Message& message,
                                              Instant expiry, const Recipient& user) {
  const Category& category = routing_.category(work.category_id);
  const Category& owner = routing_.switch_of(category);
  core::Circumstances circumstances{
      store_.now(), expiry, routing_.is_stopped(work), parse_consent(owner.consent), {}, {}};
  if (!store_.preferences.is_unused()) {
    if (const auto preference = store_.preferences.find(message.user_id, owner.id)) {
      circumstances.choice = preference->enabled;
    }
  }
  if (user.quiet_hours && category.quiet == "defer") {
    circumstances.quiet_until = core::quiet_end(user.zone, *user.quiet_hours, store_.now());
  }
  return core::obstacle(circumstances);
}

std::vector<protocol::Target> Dispatcher::targets(const std::string& user_id,
                                                  const core::Progress& progress,
                                                  std::size_t most) {
  std::vector<protocol::Target> wanted;
  auto& scan = store_.devices.seek(Device::kByUser, user_id);
  while (wanted.size() < most) {
    auto device = scan.next();
    if (!device) break;
    const std::int64_t id = core::device_id(device->token);
    if (!progress.is_wanted_by(id)) continue;
    wanted.push_back({id, device->revision(), std::move(device->token),
                      parse_platform(device->platform),
                      device->kind == "fid" ? core::TargetKind::kFid : core::TargetKind::kToken,
                      device->project.value_or("")});
  }
  return wanted;
}

}  // namespace notify::queue
