#pragma once

#include <cstdint>

namespace notify::emulator {

// A client of the TLS port. The defaults suit one that has nothing to answer yet.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  // The reply that waits on this stream is due.
  virtual void answer(int32_t /*stream*/) {}

  // Called at the end of a loop turn, after Server::flush_later.
  virtual void flush() {}

  virtual void go_away() {}
  virtual void silence() {}
  virtual void drop() = 0;
};

}  // namespace notify::emulator
