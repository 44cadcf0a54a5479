#include "sender/http/batcher.h"

#include <openssl/ssl.h>

#include <new>
#include <string>

namespace notify::sender::http {

// Owned by its BIO, and so by the TLS session.
struct Batcher::Filter {
  static Filter& of(BIO* bio) { return *static_cast<Filter*>(BIO_get_data(bio)); }

  // Gives the result of a call on the BIO below as our own.
  static int pass_up(BIO* bio, int result) {
    BIO_clear_retry_flags(bio);
    BIO_copy_next_retry(bio);
    return result;
  }

  // Positive once nothing is held.
  int release(BIO* bio) {
    while (!held.empty()) {
      const int written = BIO_write(BIO_next(bio), held.data(), static_cast<int>(held.size()));
      if (written <= 0) return written;
      batcher.held_bytes_ -= written;
      held.erase(0, written);
      if (held.empty()) held.shrink_to_fit();
    }
    return 1;
  }

  static int write(BIO* bio, const char* data, int size) noexcept {
    constexpr std::size_t kMostHeld = 60'000;  // about what the kernel takes as one packet
    Filter& self = of(bio);
    const std::size_t batch = self.batcher.batch_;
    if (batch == kNone || self.held.size() + size > kMostHeld) {
      if (const int released = self.release(bio); released <= 0) return pass_up(bio, released);
    }
    if (batch == kNone) return pass_up(bio, BIO_write(BIO_next(bio), data, size));
    self.written_in = batch;
    self.held.append(data, size);
    self.batcher.held_bytes_ += size;
    BIO_clear_retry_flags(bio);
    return size;
  }

  static int read(BIO* bio, char* data, int size) noexcept {
    Filter& self = of(bio);
    const std::size_t batch = self.batcher.batch_;
    if (batch != kNone && batch == self.empty_in) {
      BIO_set_retry_read(bio);
      return -1;
    }
    if (batch != self.written_in) self.release(bio);  // if the socket is broken, the read says so
    const int result = pass_up(bio, BIO_read(BIO_next(bio), data, size));
    if (result < 0 && BIO_should_retry(bio)) self.empty_in = batch;
    return result;
  }

  static long control(BIO* bio, int command, long number, void* pointer) noexcept {
    return BIO_ctrl(BIO_next(bio), command, number, pointer);
  }

  static int destroy(BIO* bio) noexcept {
    of(bio).batcher.held_bytes_ -= of(bio).held.size();
    delete &of(bio);
    return 1;
  }

  static int type() {
    static const int kType = BIO_get_new_index() | BIO_TYPE_FILTER;
    return kType;
  }

  static const BIO_METHOD* method() {
    static const BIO_METHOD* const kMethod = [] {
      BIO_METHOD* made = BIO_meth_new(type(), "notify batcher");
      if (made == nullptr) throw std::bad_alloc{};
      BIO_meth_set_write(made, write);
      BIO_meth_set_read(made, read);
      BIO_meth_set_ctrl(made, control);
      BIO_meth_set_destroy(made, destroy);
      return made;
    }();
    return kMethod;
  }

  Batcher& batcher;
  std::string held{};
  // The last batch in which each happened.
  std::size_t written_in = kNone;
  std::size_t empty_in = kNone;
};

void Batcher::attach(SSL* session) {
  BIO* below = SSL_get_wbio(session);
  if (below == nullptr || BIO_method_type(below) == Filter::type()) return;
  BIO* bio = BIO_new(Filter::method());
  if (bio == nullptr) throw std::bad_alloc{};
  BIO_set_data(bio, new Filter{*this});
  BIO_set_init(bio, 1);
  BIO_up_ref(below);
  SSL_set_bio(session, BIO_push(bio, below), bio);
}

}  // namespace notify::sender::http
