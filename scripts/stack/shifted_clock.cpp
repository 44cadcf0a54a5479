// Preloaded into a test's PostgreSQL to shift its wall clock by the microseconds held in the file
// $SHIFTED_CLOCK_FILE. Only the server's own calls are shifted: a library such as librdkafka turns
// the time into deadlines for the kernel, which keeps the real one.
//
// libfaketime cannot do this job. PostgreSQL 15 forks its workers from a signal handler inside
// select(), where libfaketime has switched itself off, and so they stay on the real time.
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

constexpr std::int64_t kMicroseconds = 1'000'000;

const volatile std::int64_t* shift = nullptr;
std::uintptr_t program_begin = UINTPTR_MAX;
std::uintptr_t program_end = 0;

int note_program(dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& segment = object->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD) continue;
    program_begin = std::min(program_begin, object->dlpi_addr + segment.p_vaddr);
    program_end = std::max(program_end, object->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return 1;  // the first object is the program
}

[[gnu::constructor]] void attach() {
  const char* path = std::getenv("SHIFTED_CLOCK_FILE");
  const int file = path != nullptr ? open(path, O_RDONLY) : -1;
  void* memory = mmap(nullptr, sizeof *shift, PROT_READ, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) std::abort();
  close(file);
  shift = static_cast<std::int64_t*>(memory);
  dl_iterate_phdr(note_program, nullptr);
}

std::int64_t now_for(const void* caller) {
  timespec real{};
  clock_gettime(CLOCK_REALTIME, &real);
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  const bool shifted = address >= program_begin && address < program_end;
  return real.tv_sec * kMicroseconds + real.tv_nsec / 1000 + (shifted ? *shift : 0);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int gettimeofday(timeval* out, void* /*zone*/) noexcept {
  const std::int64_t now = now_for(__builtin_return_address(0));
  *out = {now / kMicroseconds, now % kMicroseconds};
  return 0;
}

extern "C" [[gnu::visibility("default")]] time_t time(time_t* out) noexcept {
  const time_t now = now_for(__builtin_return_address(0)) / kMicroseconds;
  if (out != nullptr) *out = now;
  return now;
}
