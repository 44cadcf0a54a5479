// The windows in which a user's notifications of one category and thread gather. Whoever joins or
// closes a window writes its row, and so excludes other senders.
#pragma once

#include <set>

#include "extension/queue/routing.h"

namespace notify::queue {

class Digests {
 public:
  Digests(Store& store, Routing& routing) : store_(store), routing_(routing) {}

  struct Place {
    bool busy = false;
    optional<core::Decision> decision;  // wait for the window's end, or end DIGESTED
  };

  // With neither result the row is to be sent. If it carries a digest, its digest_count is set.
  Place place(Work& work, const Message& message);

 private:
  Place join(const Work& work, const DigestWindow& key, Duration length);
  bool close(const DigestWindow& window);

  Store& store_;
  Routing& routing_;
  std::set<DigestWindow> held_;
};

}  // namespace notify::queue
