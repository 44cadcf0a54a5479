// What notify-top shows, laid out for a size.
#pragma once

#include "top/table.h"
#include "top/watcher.h"

namespace notify::top {

struct Size {
  static constexpr int kUnlimited = 1'000'000;
  int width = kUnlimited;
  int height = kUnlimited;
};

// No more lines than fit. Problems come first, and the lists give way to them.
Lines compose(const Sight& sight, Size size);

}  // namespace notify::top
