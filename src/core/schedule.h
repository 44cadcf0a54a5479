// When a schedule runs next, and which of the runs that it is late for are made up.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "core/calendar.h"

namespace notify::core {

// Either `at` or `every` is set.
struct Timetable {
  // Times of day. Each runs once a day, whatever the clocks do.
  std::vector<Duration> at;
  // Runs when the local clock reads a multiple of this, counted from a Monday's midnight. Up to an
  // hour it keeps its pace while clocks go back; a longer one runs once for each reading.
  Duration every{};
  // Bit 0 is Monday.
  std::bitset<7> days{0x7F};
};

// pg_cron looks once a minute, so a run this late has not been missed.
inline constexpr std::chrono::minutes kTick{1};

// The first run later than `after`.
Instant next_run(const Timetable& timetable, const Zone& zone, Instant after);

struct DueRun {
  std::optional<Instant> run;     // the scheduled time to run for now
  std::optional<Instant> missed;  // the first one given up, as it is later than catch_up allows
  Instant next;                   // what is pending once `run` has succeeded
};

// What to do at `now`, when `pending` is the earliest run not yet made. Of the late runs within
// `catch_up`, times of day are each made up, oldest first; an interval makes up only its latest.
DueRun due_run(const Timetable& timetable, const Zone& zone, Instant pending, Duration catch_up,
               Instant now);

}  // namespace notify::core
