// notify-sender --check
#pragma once

#include "sender/options.h"

namespace notify::sender {

// Prints a line for each thing that the sender needs, and sends nothing. True if all is well.
bool run_check(const Options& options);

}  // namespace notify::sender
