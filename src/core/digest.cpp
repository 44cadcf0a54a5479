#include "core/digest.h"

#include <algorithm>

namespace notify::core {

Folding fold_digest(std::span<const DigestCandidate> candidates) {
  Folding folding;
  for (const DigestCandidate& candidate : candidates) {
    if (!candidate.live) continue;
    folding.carrier = std::max(folding.carrier, candidate.id);
    ++folding.count;
  }
  return folding;
}

}  // namespace notify::core
