// stored|events: progress means the same after it was stored, and damaged text throws at worst.
#include "core/progress.h"

#include "fuzz.h"

void notify::fuzz::run(std::string_view input) {
  using namespace std::chrono_literals;
  const std::string stored{take_part(input)};
  try {
    static_cast<void>(core::Progress{{}, stored}.trouble());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller reports it
  }

  core::Progress progress;
  while (!input.empty()) {
    const std::string_view event = take_part(input);
    const auto code = static_cast<unsigned char>(event.empty() ? 0 : event[0]);
    const std::int64_t device = code / 8 % 4 - 2;
    if (code % 8 == 7) {
      progress.note_lapse();
    } else if (code % 8 > static_cast<int>(core::Verdict::kHeld)) {
      progress.end_round({10s, 3}, core::Instant{}, 0.5);
    } else {
      progress.note_answer(device, static_cast<core::Verdict>(code % 8), code * 1h, event);
    }
    const auto trouble = progress.trouble();
    require(!trouble || is_text(*trouble));
    const core::Progress reread{progress.reached(), trouble};
    require(reread.trouble() == trouble);
    require(reread.is_wanted_by(device) == progress.is_wanted_by(device));
    require(reread.may_have_arrived() == progress.may_have_arrived());
  }
}
