#include "protocol/codec.h"

#include <algorithm>
#include <msgpack.hpp>

MSGPACK_ADD_ENUM(notify::core::Lane);
MSGPACK_ADD_ENUM(notify::core::Platform);
MSGPACK_ADD_ENUM(notify::core::TargetKind);
MSGPACK_ADD_ENUM(notify::core::Verdict);

// Maps a struct to an array of the listed fields of `m`, leaving messages.h free of msgpack.
#define NOTIFY_FIELDS(Type, ...)                                                  \
  template <>                                                                     \
  struct msgpack::adaptor::pack<Type> {                                           \
    template <typename Stream>                                                    \
    packer<Stream>& operator()(packer<Stream>& out, const Type& m) const {        \
      type::make_define_array(__VA_ARGS__).msgpack_pack(out);                     \
      return out;                                                                 \
    }                                                                             \
  };                                                                              \
  template <>                                                                     \
  struct msgpack::adaptor::convert<Type> {                                        \
    const msgpack::object& operator()(const msgpack::object& in, Type& m) const { \
      type::make_define_array(__VA_ARGS__).msgpack_unpack(in);                    \
      return in;                                                                  \
    }                                                                             \
  }

namespace np = notify::protocol;
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-return-const-ref-from-parameter)
NOTIFY_FIELDS(notify::core::PerLane<np::Ids>, m.urgent, m.bulk);
NOTIFY_FIELDS(notify::core::PerLane<std::uint32_t>, m.urgent, m.bulk);
NOTIFY_FIELDS(np::ClaimRequest, m.hints, m.room, m.bulk_room, m.wait_ms);
NOTIFY_FIELDS(np::Target, m.device, m.revision, m.token, m.platform, m.kind, m.project);
NOTIFY_FIELDS(np::Push, m.id, m.version, m.lane, m.silent, m.title, m.body, m.data, m.options,
              m.ttl_seconds, m.targets);
NOTIFY_FIELDS(np::ClaimReply, m.pushes, m.hints_used, m.busy, m.via_kafka, m.via_postgres, m.more);
NOTIFY_FIELDS(np::DeviceResult, m.device, m.revision, m.verdict, m.retry_after_ms, m.answer);
NOTIFY_FIELDS(np::Report, m.id, m.version, m.results);
NOTIFY_FIELDS(np::Lease, m.id, m.version);
NOTIFY_FIELDS(np::SettleRequest, m.reports, m.renewals);
NOTIFY_FIELDS(np::SettleReply, m.busy);
// NOLINTEND(bugprone-macro-parentheses,bugprone-return-const-ref-from-parameter)

namespace notify::protocol {
namespace {

bool is_version(std::string_view text) {
  return text.size() <= 20 && std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

template <typename Message>
std::string encode(const Message& message) {
  msgpack::sbuffer buffer;
  msgpack::pack(buffer, std::string_view{NOTIFY_VERSION});
  msgpack::pack(buffer, message);
  return {buffer.data(), buffer.size()};
}

template <typename Message>
Message decode(std::string_view bytes) {
  // No length can exceed the input's, so a garbled one cannot ask for much memory.
  const std::size_t most = bytes.size();
  const msgpack::unpack_limit limit{most, 0, most, 0, 0, 8};
  const auto in_place = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  std::size_t offset = 0;
  const auto next = [&] {
    return msgpack::unpack(bytes.data(), bytes.size(), offset, in_place, nullptr, limit);
  };
  try {
    if (const auto version = next()->template as<std::string>(); version != NOTIFY_VERSION) {
      if (!is_version(version)) throw DecodeError("garbled message: it starts with no version");
      throw DecodeError("the sender and the extension differ in version: this is " NOTIFY_VERSION
                        ", the other is " +
                        version);
    }
    return next()->template as<Message>();
  } catch (const msgpack::unpack_error& error) {
    throw DecodeError(std::string{"garbled message: "} + error.what());
  } catch (const msgpack::type_error&) {
    throw DecodeError("garbled message: a field has the wrong type");
  }
}

template std::string encode(const ClaimRequest&);
template std::string encode(const ClaimReply&);
template std::string encode(const SettleRequest&);
template std::string encode(const SettleReply&);
template ClaimRequest decode(std::string_view);
template ClaimReply decode(std::string_view);
template SettleRequest decode(std::string_view);
template SettleReply decode(std::string_view);

}  // namespace notify::protocol
