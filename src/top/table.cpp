#include "top/table.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "top/text.h"

namespace notify::top {
namespace {

constexpr int kGap = 2;
constexpr int kNameWidth = 14;  // names are given this much, and cut to no less
// In the order of Style.
constexpr std::array kStyleCodes{"0", "1", "2", "32", "33", "1;31", "36"};

Line cut(const Line& line, int width) {
  Line kept;
  for (const Span& span : line) {
    kept.push_back({top::cut(span.text, width), span.style});
    width -= width_of(span.text);
    if (width < 0) break;
  }
  return kept;
}

}  // namespace

int width_of(const Line& line) {
  int width = 0;
  for (const Span& span : line) width += width_of(span.text);
  return width;
}

std::string paint(const Line& line, int width, bool in_colour) {
  std::string bytes;
  for (const auto& [text, style] : cut(line, width)) {
    if (in_colour && style != Style::kPlain && !text.empty()) {
      bytes.append("\033[").append(kStyleCodes.at(static_cast<std::size_t>(style)));
      bytes.append("m").append(text).append("\033[0m");
    } else {
      bytes += text;
    }
  }
  bytes.erase(bytes.find_last_not_of(' ') + 1);
  return bytes;
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_[0].push_back({{column.heading, Style::kStrong}});
}

void Table::add(std::vector<Line> cells) {
  rows_.push_back(std::move(cells));
}

Lines Table::lay_out(int width) const {
  std::vector<int> widths(columns_.size());
  widths[0] = kNameWidth;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  const auto left_for_names = [&] {
    return std::accumulate(widths.begin() + 1, widths.end(), width,
                           [](int left, int column) { return left - column - kGap; });
  };
  while (widths.size() > 1 && left_for_names() < kNameWidth) widths.pop_back();
  widths[0] = std::min(widths[0], left_for_names());

  Lines lines;
  for (const auto& row : rows_) {
    Line& line = lines.emplace_back();
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const Line cell = cut(row[i], widths[i]);
      const int spare = widths[i] - width_of(cell);
      const int before = columns_[i].align == Align::kRight ? spare : 0;
      line.push_back({repeated(" ", before + (i > 0 ? kGap : 0))});
      line.insert(line.end(), cell.begin(), cell.end());
      line.push_back({repeated(" ", spare - before)});
    }
  }
  return lines;
}

}  // namespace notify::top
