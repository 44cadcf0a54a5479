#pragma once

#include <unicode/utypes.h>

#include <stdexcept>
#include <string>

namespace notify::core {

// For the ICU calls that no input can make fail.
inline void check(UErrorCode status) {
  if (U_FAILURE(status)) throw std::runtime_error(std::string{"ICU: "} + u_errorName(status));
}

}  // namespace notify::core
