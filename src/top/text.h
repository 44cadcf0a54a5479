// Text for a terminal: safe to print, and measured in columns.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace notify::top {

// UTF-8 in which whatever could move the cursor or reorder the line has become U+FFFD.
std::string printable(std::string_view text);

// These take printable text.
int width_of(std::string_view text);
// Ends in an ellipsis if it had to be cut.
std::string cut(std::string_view text, int width);
// Breaks at spaces where it can. The last line is cut.
std::vector<std::string> wrap(std::string_view text, int width, std::size_t most_lines);

std::string repeated(std::string_view text, int times);
// 1,234,567
std::string number_text(std::int64_t number);
// 12 ms, 3.4 s, 5m 06s, 7h 08m, 9d 10h
std::string duration_text(double seconds);

}  // namespace notify::top
