// Folding the notifications of one window into one push.
#pragma once

#include <cstdint>
#include <span>

namespace notify::core {

struct DigestCandidate {
  std::int64_t id = 0;
  bool live = false;  // neither cancelled nor expired
};

struct Folding {
  std::int64_t carrier = 0;  // the newest live one, whose content goes out; 0 if none is live
  std::int32_t count = 0;
};

Folding fold_digest(std::span<const DigestCandidate> candidates);

}  // namespace notify::core
