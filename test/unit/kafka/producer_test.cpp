#include "kafka/producer.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <unistd.h>

namespace notify::kafka {
namespace {

// A loopback port of our own that accepts connections and never answers.
class FrozenBroker : public testing::Test {
 protected:
  void SetUp() override {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    ASSERT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
    ASSERT_EQ(listen(socket_, 8), 0);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    config_.brokers = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }
  void TearDown() override { close(socket_); }

  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  Config config_;
};

TEST_F(FrozenBroker, ProducerQueueIsBounded) {
  Producer producer{config_};
  int taken = 0;
  while (producer.produce(core::Lane::kBulk, taken, taken + 1)) ++taken;
  EXPECT_EQ(taken, Producer::kMaxUnreported);
  EXPECT_FALSE(producer.status().ok());
  EXPECT_EQ(producer.fatal_error(), "");
}

TEST_F(FrozenBroker, LogsArriveThroughPoll) {
  config_.properties = {{"debug", "broker"}};
  Producer producer{config_};
  pollfd ready{producer.fd(), POLLIN, 0};
  ASSERT_EQ(poll(&ready, 1, 10'000), 1);
  EXPECT_FALSE(producer.poll().logs.empty());
}

TEST_F(FrozenBroker, UnknownMechanismIsRefusedAtOnce) {
  config_.properties = {{"security.protocol", "sasl_plaintext"}, {"sasl.mechanism", "MAGIC"}};
  EXPECT_THAT([this] { Producer{config_}; },
              testing::ThrowsMessage<Error>(testing::HasSubstr("SASL mechanism")));
}

}  // namespace
}  // namespace notify::kafka
