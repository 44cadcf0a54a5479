// Saves the system calls that libcurl makes for each request: it writes every frame by itself, even
// a reset for a stream that has ended, and reads once for every transfer of the connection.
#pragma once

#include <openssl/types.h>

#include <cstddef>

namespace notify::sender::http {

// A filter under the TLS sessions of one multi handle, which it must outlive. It passes only
// encrypted bytes, in order, and only from within libcurl's own reads and writes.
class Batcher {
 public:
  // Does nothing if the session has it already.
  void attach(SSL* session);

  // Runs `act`, holding what it writes and not asking again a socket that it found empty. What is
  // held leaves with the next write outside a batch, or the next read outside this one.
  template <typename Act>
  void batch(Act&& act) {
    batch_ = ++batches_;
    act();
    batch_ = kNone;
  }
  [[nodiscard]] bool holds_bytes() const { return held_bytes_ > 0; }

 private:
  struct Filter;

  static constexpr std::size_t kNone = 0;

  std::size_t batch_ = kNone;
  std::size_t batches_ = 0;
  std::size_t held_bytes_ = 0;
};

}  // namespace notify::sender::http
