// The terminal as a full screen, given back as it was found.
#pragma once

#include <termios.h>

#include <optional>

#include "top/screen.h"

namespace notify::top {

// Whether standard output is a terminal that can be redrawn.
bool is_terminal();
bool wants_colour();
Size terminal_size();

// Takes over the signals, so it must be made before any thread.
class Terminal {
 public:
  Terminal();
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  void draw(const Sight& sight);
  // Returns within a second, or when `news` is readable or the size changes. False means quit.
  bool wait(int news);

 private:
  void enter();
  void leave();
  bool take_signal();

  int signals_;
  std::optional<termios> keyboard_;  // as it was; none if the input is not a terminal
};

}  // namespace notify::top
