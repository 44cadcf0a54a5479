#include "top/screen.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "top/text.h"

namespace notify::top {
namespace {

constexpr auto kLeft = Table::Align::kLeft;
constexpr int kDetailColumn = 19;
constexpr std::size_t kLinesForProblem = 3;

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Line number(std::int64_t value, Style style = Style::kPlain) {
  return {{number_text(value), value == 0 ? Style::kFaint : style}};
}

Line rate(double value) {
  if (value > 0 && value < 10) return {{fmt::format("{:.1f}", value)}};
  return number(std::llround(value));
}

Line nothing() {
  return {{"-", Style::kFaint}};
}

Line duration(std::optional<double> seconds) {
  return seconds ? Line{{duration_text(*seconds)}} : nothing();
}

// Rounded down, so that only all of it is 100%.
Line percent(double value) {
  return {{fmt::format("{:.1f}%", std::floor(value * 10 + 1e-9) / 10)}};
}

std::string trend(const std::deque<double>& rates, int width) {
  constexpr std::array kLevels{"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
  const auto first = rates.end() - std::min<std::ptrdiff_t>(width, std::ssize(rates));
  const double peak = std::max(*std::max_element(first, rates.end()), 1.0);
  std::string text;
  for (auto value = first; value != rates.end(); ++value) {
    text += kLevels.at(std::lround(std::ceil(*value / peak * (kLevels.size() - 1))));
  }
  return text;
}

Lines title(const Sight& sight, int width) {
  const std::size_t problems = sight.reading.problems();
  Span verdict{"all ok", Style::kGood};
  if (problems > 0) {
    verdict = {fmt::format("{} problem{}", problems, problems == 1 ? "" : "s"), Style::kBad};
  }
  if (!sight.trouble.empty()) verdict = {"OUT OF DATE", Style::kBad};
  Lines lines{{{"notify-top  ", Style::kStrong},
               verdict,
               {"  " + sight.reading.time + "  " + sight.reading.database, Style::kFaint}}};
  if (sight.trouble.empty()) return lines;
  for (std::string& text : wrap(sight.trouble, width, kLinesForProblem)) {
    lines.push_back({{std::move(text), Style::kBad}});
  }
  return lines;
}

Lines finding_lines(const Finding& finding, int width, std::size_t most_lines) {
  Lines lines;
  for (std::string& text : wrap(finding.detail, width - kDetailColumn, most_lines)) {
    Line& line = lines.emplace_back();
    if (lines.size() == 1) {
      line = {finding.ok ? Span{"ok    ", Style::kGood} : Span{"FAIL  ", Style::kBad},
              {finding.component}};
    }
    line.push_back({repeated(" ", kDetailColumn - width_of(line))});
    line.push_back({std::move(text), finding.ok ? Style::kFaint : Style::kPlain});
  }
  return lines;
}

// In brief, the components that are in order share a line.
Lines health(const Reading& reading, Size size, bool brief) {
  const std::size_t most_lines = size.height == Size::kUnlimited ? SIZE_MAX : kLinesForProblem;
  Lines lines{{}};
  std::string fine;
  for (const Finding& finding : reading.health) {
    if (brief && finding.ok) {
      fine += (fine.empty() ? "" : ", ") + finding.component;
    } else {
      append(lines, finding_lines(finding, size.width, most_lines));
    }
  }
  if (!fine.empty()) lines.push_back({{"ok    ", Style::kGood}, {fine, Style::kFaint}});
  return lines;
}

Lines lanes(const Sight& sight, int width) {
  if (sight.reading.lanes.empty()) return {};
  Table table{
      {{"LANE", kLeft}, {"DUE"}, {"WAITED"}, {"RATE/S"}, {"SENDING"}, {"LATER"}, {"PAUSED"}}};
  for (const Lane& lane : sight.reading.lanes) {
    table.add({{{lane.name}},
               number(lane.due),
               duration(lane.longest_wait),
               rate(lane.rate),
               number(lane.sending),
               number(lane.later),
               number(lane.paused, Style::kWarning)});
  }
  Lines lines = table.lay_out(width);
  const int spare = width - width_of(lines[0]) - 2;
  if (spare >= 5 && !sight.rates.empty()) {
    lines[0].push_back({"  TREND", Style::kStrong});
    for (auto line = lines.begin(); const Lane& lane : sight.reading.lanes) {
      (++line)->push_back({"  " + trend(sight.rates.at(lane.name), spare), Style::kAccent});
    }
  }
  lines.emplace(lines.begin());
  return lines;
}

Lines outcomes(const Reading& reading, int width) {
  if (reading.outcomes.empty()) return {};
  Table table{{{"LAST 24 HOURS", kLeft},
               {"SENT"},
               {"DEAD"},
               {"SUCCESS"},
               {"DELAY"},
               {"SKIPPED"},
               {"MOSTLY", kLeft}}};
  for (const Outcomes& each : reading.outcomes) {
    table.add({{{each.category}},
               number(each.sent),
               number(each.dead, Style::kBad),
               each.success_rate ? percent(*each.success_rate * 100) : nothing(),
               duration(each.mean_delay),
               number(each.skipped),
               {{each.commonest_skip, Style::kFaint}}});
  }
  return table.lay_out(width);
}

Lines campaigns(const Reading& reading, int width) {
  if (reading.campaigns.empty()) return {};
  const int bar_width = width < 100 ? 16 : 30;
  Table table{
      {{"CAMPAIGN", kLeft}, {"", kLeft}, {"DONE"}, {"LEFT"}, {"TOTAL"}, {"RATE/S"}, {"DEAD"}}};
  for (const Campaign& each : reading.campaigns) {
    Style style = Style::kAccent;
    Line left = duration(each.time_left);
    if (each.unfinished == 0) {
      left = {{"done", style = Style::kGood}};
    } else if (each.paused) {
      left = {{"paused", style = Style::kWarning}};
    }
    const int filled = static_cast<int>(each.percent_done * bar_width / 100);
    table.add({{{each.name}},
               {{repeated("█", filled), style}, {repeated("░", bar_width - filled), Style::kFaint}},
               percent(each.percent_done),
               left,
               number(each.total),
               each.unfinished == 0 ? nothing() : rate(each.rate),
               number(each.dead, Style::kBad)});
  }
  return table.lay_out(width);
}

// With the blank line before it.
int height_of(const Lines& list) {
  return list.empty() ? 0 : static_cast<int>(list.size()) + 1;
}

void append_list(Lines& lines, Lines list, int room) {
  if (list.empty() || room < 3) return;
  if (height_of(list) > room) {
    const int hidden = height_of(list) - room + 1;
    list.resize(list.size() - hidden);
    list.push_back({{fmt::format("… and {} more", hidden), Style::kFaint}});
  }
  lines.emplace_back();
  append(lines, list);
}

}  // namespace

Lines compose(const Sight& sight, Size size) {
  const Lines by_lane = lanes(sight, size.width);
  const Lines by_category = outcomes(sight.reading, size.width);
  const Lines by_campaign = campaigns(sight.reading, size.width);
  Lines lines = title(sight, size.width);
  const auto room = [&] { return size.height - static_cast<int>(lines.size()); };

  const Lines in_full = health(sight.reading, size, false);
  const auto wanted =
      std::ssize(in_full) + std::ssize(by_lane) + height_of(by_category) + height_of(by_campaign);
  append(lines, wanted <= room() ? in_full : health(sight.reading, size, true));
  append(lines, by_lane);
  append_list(lines, by_category, std::max(room() / 2, room() - height_of(by_campaign)));
  append_list(lines, by_campaign, room());
  if (room() < 0) lines.resize(size.height);
  return lines;
}

}  // namespace notify::top
