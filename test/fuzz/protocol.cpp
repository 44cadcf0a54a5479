// Bytes are refused with a DecodeError, or give a message that survives the round trip.
#include "fuzz.h"
#include "protocol/codec.h"

namespace notify::fuzz {
namespace {

template <typename Message>
void decode_as(std::string_view bytes) {
  std::string encoded;
  try {
    encoded = protocol::encode(protocol::decode<Message>(bytes));
  } catch (const protocol::DecodeError& error) {
    return require(is_text(error.what()));  // it becomes a message of the server's
  }
  require(protocol::encode(protocol::decode<Message>(encoded)) == encoded);
}

}  // namespace

void run(std::string_view input) {
  const std::string version = static_cast<char>(0xA0 + sizeof NOTIFY_VERSION - 1) +
                              std::string{NOTIFY_VERSION};  // as MessagePack
  decode_as<protocol::SettleReply>(input);
  const std::string bytes = version + std::string{input};
  decode_as<protocol::ClaimRequest>(bytes);
  decode_as<protocol::ClaimReply>(bytes);
  decode_as<protocol::SettleRequest>(bytes);
  decode_as<protocol::SettleReply>(bytes);
}

}  // namespace notify::fuzz
