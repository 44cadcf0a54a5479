// The threads that send. One does all the work until it is fully busy; then the next joins in.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "sender/http/source.h"

namespace notify::sender::http {

class Pool {
 public:
  Pool(Source& source, Trust trust);
  ~Pool();

  // The source has calls.
  void wake();

 private:
  class Loop;

  Source& source_;
  const Trust trust_;
  std::atomic<std::size_t> active_loops_ = 1;
  std::atomic<std::size_t> connections_ = 0;
  std::size_t loop_count_;
  std::vector<std::unique_ptr<Loop>> loops_;
};

}  // namespace notify::sender::http
