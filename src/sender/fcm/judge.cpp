#include "sender/fcm/judge.h"

namespace notify::sender::fcm {
namespace {

using core::Verdict;

constexpr std::size_t kFailuresToHold = 51;
constexpr std::size_t kSuspectsAlwaysNormal = 3;
constexpr std::size_t kNormalSuspectsOneIn = 4;
constexpr Duration kProbeInterval = 1s;
constexpr Duration kLongestProbeInterval = 60s;
constexpr std::array kPlatformNames{"ios", "android", "web"};

}  // namespace

bool Judge::is_failure(Meaning meaning) const {
  switch (meaning) {
    case Meaning::kWrongSender:
      return 2 * wrong_senders_.count() >= wrong_senders_.size();
    case Meaning::kBadAccessToken:
    case Meaning::kMisconfigured:
    case Meaning::kOverQuota:
    case Meaning::kUnreachable:
    case Meaning::kUnknown:
      return true;
    default:
      return false;
  }
}

bool Judge::has_too_many_suspects() const {
  return suspects_.count() >
         std::max(kSuspectsAlwaysNormal, suspects_.size() / kNormalSuspectsOneIn);
}

void Judge::observe(const Answer& answer, core::Platform platform, Time started, Time now) {
  if (answer.meaning == Meaning::kAccepted || answer.meaning == Meaning::kWrongSender) {
    wrong_senders_.add(answer.meaning == Meaning::kWrongSender);
  }
  observe_platform(answer, platform, now);
  if (is_failure(answer.meaning)) return observe_failure(answer, now);
  last_success_ = now;
  if (started >= holding_since_) {  // a probe, not a straggler
    holding_since_ = kNever;
    failures_ = {};
  }
  failures_.add(false);
  failing_.clear();
}

void Judge::observe_platform(const Answer& answer, core::Platform platform, Time now) {
  const auto index = static_cast<std::size_t>(platform);
  const auto describe = [&](const std::string& what) {
    return what + " (" + answer.summary + "); " + answer.advice;
  };
  if (answer.meaning == Meaning::kAccepted) {
    platform_keys_[index].clear();
    if (platform != core::Platform::kIos) return;
    suspects_.add(false);
    if (!has_too_many_suspects()) suspect_share_.clear();
  } else if (answer.meaning == Meaning::kSuspectTarget) {
    suspects_.add(true);
    if (has_too_many_suspects()) {
      suspect_share_.set(describe("APNs refuses so many tokens that none is removed"), now);
    }
  } else if (answer.meaning == Meaning::kPlatformKey) {
    platform_keys_[index].set(describe(std::string{kPlatformNames[index]} + " pushes are held"),
                              now);
  } else if (answer.meaning == Meaning::kWrongApp) {
    wrong_app_.set(describe("APNs refuses pushes"), now);
  }
}

void Judge::observe_failure(const Answer& answer, Time now) {
  failures_.add(true);
  last_failure_ = answer.summary;
  advice_ = answer.advice;
  // One device over its limit, or one lost answer, is nothing to report.
  const bool may_be_chance =
      answer.meaning == Meaning::kOverQuota || answer.meaning == Meaning::kUnknown;
  if (!may_be_chance || (failures_.is_majority() && failures_.count() >= 3)) {
    failing_.set("requests fail (" + last_failure_ + "); " + advice_, now);
  }
  // Failures to connect come one at a time, and may each take seconds.
  const bool cut_off = answer.meaning == Meaning::kUnreachable && now - last_success_ > 1s;
  if (!is_holding() && (cut_off || failures_.count() >= kFailuresToHold)) {
    holding_since_ = now;
    note_probe(now);
  }
  if (is_holding()) {
    next_probe_ = std::max(
        next_probe_, now + std::min<Duration>(answer.retry_after_ms * 1ms, kLongestProbeInterval));
  }
}

void Judge::note_probe(Time now) {
  next_probe_ = now + kProbeInterval;
}

Verdict Judge::verdict(const Answer& answer) const {
  switch (answer.meaning) {
    case Meaning::kAccepted:
      return Verdict::kAccepted;
    case Meaning::kDeadTarget:
      return Verdict::kDeadTarget;
    case Meaning::kSuspectTarget:
      return has_too_many_suspects() ? Verdict::kHeld : Verdict::kDeadTarget;
    case Meaning::kWrongSender:
      return is_failure(answer.meaning) ? Verdict::kHeld : Verdict::kRejected;
    case Meaning::kBadMessage:
    case Meaning::kWrongApp:
      return Verdict::kRejected;
    case Meaning::kUnknown:
      return Verdict::kRetry;
    default:
      return Verdict::kHeld;
  }
}

std::vector<std::string> Judge::problems(Time now) const {
  std::vector<std::string> texts;
  if (is_holding()) {
    texts.push_back("holding the backlog, as most requests fail (" + last_failure_ + "); " +
                    advice_);
  } else {
    failing_.append_to(texts, now);
  }
  suspect_share_.append_to(texts, now);
  wrong_app_.append_to(texts, now);
  for (const Note& note : platform_keys_) note.append_to(texts, now);
  return texts;
}

}  // namespace notify::sender::fcm
