#include "sender/http/batcher.h"

#include <gtest/gtest.h>
#include <openssl/ssl.h>

#include <memory>
#include <random>
#include <string>

namespace notify::sender::http {
namespace {

// A session over a pipe that holds `capacity` bytes, as a socket's buffer would.
struct Line {
  explicit Line(std::size_t capacity) {
    BIO* near = nullptr;
    BIO* other = nullptr;
    BIO_new_bio_pair(&near, capacity, &other, capacity);
    far.reset(other);
    SSL_set_bio(session.get(), near, near);
    batcher.attach(session.get());
    batcher.attach(session.get());
  }

  int write(const std::string& bytes) const {
    return BIO_write(SSL_get_wbio(session.get()), bytes.data(), static_cast<int>(bytes.size()));
  }
  std::string read() const { return take(SSL_get_rbio(session.get()), 100); }
  std::string arrived(int most = 1 << 20) const { return take(far.get(), most); }

  static std::string take(BIO* bio, int most) {
    std::string bytes(most, '\0');
    bytes.resize(std::max(BIO_read(bio, bytes.data(), most), 0));
    return bytes;
  }

  Batcher batcher;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context{SSL_CTX_new(TLS_method()),
                                                            SSL_CTX_free};
  std::unique_ptr<SSL, decltype(&SSL_free)> session{SSL_new(context.get()), SSL_free};
  std::unique_ptr<BIO, decltype(&BIO_free)> far{nullptr, BIO_free};
};

TEST(Batcher, WritesLeaveWithTheNextWriteOrRead) {
  Line line{1000};
  line.batcher.batch([&] {
    line.write("one ");
    line.read();
    line.write("two ");
  });
  EXPECT_EQ(line.arrived(), "");
  line.write("three");
  EXPECT_EQ(line.arrived(), "one two three");

  line.batcher.batch([&] { line.write("four"); });
  EXPECT_TRUE(line.batcher.holds_bytes());
  line.batcher.batch([&] { line.read(); });
  EXPECT_FALSE(line.batcher.holds_bytes());
  EXPECT_EQ(line.arrived(), "four");
}

TEST(Batcher, AnEmptySocketIsAskedAgainInTheNextBatch) {
  Line line{1000};
  line.batcher.batch([&] {
    line.read();
    BIO_puts(line.far.get(), "answer");
    EXPECT_EQ(line.read(), "");
    EXPECT_TRUE(BIO_should_read(SSL_get_rbio(line.session.get())));
  });
  line.batcher.batch([&] { EXPECT_EQ(line.read(), "answer"); });
}

TEST(Batcher, AClosedSessionHoldsNothing) {
  Line line{1000};
  line.batcher.batch([&] { line.write("lost"); });
  line.session.reset();
  EXPECT_FALSE(line.batcher.holds_bytes());
}

TEST(Batcher, EveryAcceptedByteArrivesOnceAndInOrderThroughAFullSocket) {
  std::mt19937 random{1};
  Line line{5000};
  std::string accepted;
  std::string arrived;
  int refusals = 0;
  const auto act = [&] {
    for (auto calls = random() % 60; calls > 0; --calls) {
      if (random() % 10 == 0) line.read();
      const std::string bytes(1 + random() % 3000, static_cast<char>(random()));
      const int written = line.write(bytes);
      accepted.append(bytes, 0, std::max(written, 0));
      if (written > 0) continue;
      ++refusals;
      ASSERT_TRUE(BIO_should_write(SSL_get_wbio(line.session.get())));
    }
  };
  for (int step = 0; step < 500; ++step) {
    random() % 2 == 0 ? line.batcher.batch(act) : act();
    arrived += line.arrived(static_cast<int>(1 + random() % 8000));
  }
  for (int step = 0; step < 100; ++step) {
    line.read();
    arrived += line.arrived();
  }
  EXPECT_GT(refusals, 0);
  EXPECT_FALSE(line.batcher.holds_bytes());
  EXPECT_TRUE(arrived == accepted);
}

}  // namespace
}  // namespace notify::sender::http
