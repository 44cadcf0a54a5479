// Lines of styled text, and tables laid out as such.
#pragma once

#include <string>
#include <vector>

namespace notify::top {

enum class Style { kPlain, kStrong, kFaint, kGood, kWarning, kBad, kAccent };

struct Span {
  std::string text;
  Style style = Style::kPlain;
};

using Line = std::vector<Span>;
using Lines = std::vector<Line>;

int width_of(const Line& line);
// As bytes for the terminal, cut to `width`, with no line ending.
std::string paint(const Line& line, int width, bool in_colour);

// The first column holds names. In too little width, they are cut and the last columns left out.
class Table {
 public:
  enum class Align { kLeft, kRight };
  struct Column {
    std::string heading;
    Align align = Align::kRight;
  };

  explicit Table(std::vector<Column> columns);
  void add(std::vector<Line> cells);
  // The heading, and a line for each row.
  [[nodiscard]] Lines lay_out(int width) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Line>> rows_;
};

}  // namespace notify::top
