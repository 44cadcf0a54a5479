// Preloaded into a test's PostgreSQL, to start AddressSanitizer before any other library.
// Otherwise it starts inside p11-kit's call of newlocale(), and the server hangs on glibc's lock.
#include <cstdlib>

namespace {

[[gnu::constructor]] void allocate() {
  void* volatile memory = std::malloc(1);
  std::free(memory);
}

}  // namespace
