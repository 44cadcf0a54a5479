// How far one notification has got with a user's devices.
//
// A round tries each device that is not done once, in one or more slices. When it is over, the
// answers decide whether the notification ends or gets another round.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/backoff.h"
#include "core/rules.h"
#include "core/types.h"

namespace notify::core {

// The most devices of one notification that one claim takes.
inline constexpr std::size_t kSliceDevices = 500;
// A notification whose lease runs out this often in a row may be what kills its senders.
inline constexpr std::int32_t kMostLapses = 5;

class Progress {
 public:
  Progress() = default;
  // From what reached() and trouble() gave.
  Progress(std::vector<std::int64_t> reached, const std::optional<std::string>& trouble);

  // The devices that accepted it, in ascending order.
  [[nodiscard]] const std::vector<std::int64_t>& reached() const { return reached_; }
  // Everything else, as JSON; nothing while all has gone well, which keeps rows narrow.
  [[nodiscard]] std::optional<std::string> trouble() const;

  [[nodiscard]] bool is_wanted_by(std::int64_t device) const;
  [[nodiscard]] bool may_have_arrived() const { return uncertain_ || !reached_.empty(); }
  [[nodiscard]] const std::string& last_error() const { return last_error_; }
  // Whether this round has made a request that was not held.
  [[nodiscard]] bool round_has_counted() const { return counted_; }

  void note_answer(std::int64_t device, Verdict verdict, Duration retry_after,
                   std::string_view answer);
  // Returns whether that was news.
  bool note_accepted(std::int64_t device);
  // Requests were handed out, and what became of them will not be waited for.
  void note_abandoned() { uncertain_ = true; }
  // A lease ran out. Returns whether to give up.
  bool note_lapse();
  void note_error(std::string_view error) { last_error_ = error; }

  Decision end_round(const RetryPolicy& policy, Instant now, double jitter);

  // For another try of a DEAD notification: every device that missed it is owed it again.
  [[nodiscard]] Progress afresh() const;

  // Whatever stops a notification, it is SENT if a device has accepted it.
  [[nodiscard]] Ending ending(Ending otherwise) const;

 private:
  struct Failure {
    Verdict verdict{};
    std::string answer;
    bool this_round = false;
  };

  [[nodiscard]] bool has_failure(Verdict verdict, bool this_round_only) const;

  std::vector<std::int64_t> reached_;
  std::map<std::int64_t, Failure> failures_;
  std::string last_error_;
  Duration retry_after_{0};
  std::int32_t retries_ = 0;
  std::int32_t holds_ = 0;
  std::int32_t lapses_ = 0;
  bool uncertain_ = false;
  bool counted_ = false;
};

}  // namespace notify::core
