// The messages of messages.h as MessagePack.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol/messages.h"

namespace notify::protocol {

class DecodeError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Defined for ClaimRequest, ClaimReply, SettleRequest and SettleReply.
template <typename Message>
std::string encode(const Message& message);

// Throws DecodeError if the bytes are garbled or come from another release.
template <typename Message>
Message decode(std::string_view bytes);

}  // namespace notify::protocol
