#pragma once

#include <memory>

namespace notify::emulator {

template <auto Free>
struct Freer {
  template <typename T>
  void operator()(T* object) const {
    Free(object);
  }
};

// A C library's object, with the function that frees it.
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Freer<Free>>;

}  // namespace notify::emulator
