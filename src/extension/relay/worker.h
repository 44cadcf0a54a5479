#pragma once

namespace notify::relay {

// While the postmaster loads the library.
void register_worker();

}  // namespace notify::relay
