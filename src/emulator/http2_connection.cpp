#include "emulator/http2_connection.h"

#include <nghttp2/nghttp2.h>
#include <openssl/err.h>

#include <array>
#include <optional>
#include <unordered_map>
#include <utility>

#include "emulator/server.h"

namespace notify::emulator {
namespace {

constexpr uint32_t kMaxStreams = 100;
constexpr int32_t kStreamWindowBytes = 1 << 20;
constexpr int32_t kConnectionWindowBytes = 16 << 20;
constexpr size_t kMaxRecordBytes = 16 * 1024;
constexpr long kReadBufferBytes = 64 * 1024;

// Closing at once could reset the connection before the client has read its last answers.
constexpr timeval kLinger{1, 0};

std::string_view as_text(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// nghttp2 copies the text and does not change it.
nghttp2_nv header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

// OpenSSL's own read-ahead moves all that it holds for each record, and libcurl's records are
// small.
void buffer_reads(SSL* socket) {
  BIO* buffer = BIO_new(BIO_f_buffer());
  BIO_set_read_buffer_size(buffer, kReadBufferBytes);
  BIO_push(buffer, BIO_new_socket(SSL_get_fd(socket), BIO_NOCLOSE));
  SSL_set0_rbio(socket, buffer);
}

class Http2Connection final : public Connection {
 public:
  Http2Connection(Server& server, uint64_t number, TlsSocket socket)
      : server_(server),
        number_(number),
        socket_(std::move(socket)),
        readable_(on<&Http2Connection::read>(SSL_get_fd(socket_.get()), EV_READ | EV_PERSIST)),
        writable_(on<&Http2Connection::flush_later>(SSL_get_fd(socket_.get()), EV_WRITE)),
        lingered_(on<&Http2Connection::close>(-1, 0)),
        session_(new_session()) {
    buffer_reads(socket_.get());
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kStreamWindowBytes}};
    nghttp2_submit_settings(session_.get(), NGHTTP2_FLAG_NONE, settings, std::size(settings));
    nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, 0,
                                          kConnectionWindowBytes);
    event_add(readable_.get(), nullptr);
    flush_later();
  }

  void answer(int32_t id) override {
    Stream* stream = find(id);
    if (!stream || state_ != State::kServing) return;
    switch (stream->reply.action) {
      case Action::kRespond:
        return respond(id, *stream);
      case Action::kHang:
        return;
      case Action::kResetConnection:
        return drop();
      case Action::kRefuseStream:
        return reset_stream(id, NGHTTP2_REFUSED_STREAM);
      case Action::kResetStream:
        return reset_stream(id, NGHTTP2_INTERNAL_ERROR);
      case Action::kEnhanceYourCalm:
        return reset_stream(id, NGHTTP2_ENHANCE_YOUR_CALM);
    }
  }

  void flush() override {
    flush_wanted_ = false;
    if (state_ != State::kServing) return;
    const uint8_t* frame = nullptr;
    for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_.get(), &frame)) != 0;) {
      if (size < 0) return close();
      output_.append(as_text(frame, static_cast<size_t>(size)));
    }
    if (!output_.empty()) {
      ERR_clear_error();
      const int written =
          SSL_write(socket_.get(), output_.data(), static_cast<int>(output_.size()));
      if (written <= 0) {
        if (SSL_get_error(socket_.get(), written) != SSL_ERROR_WANT_WRITE) return close();
        event_add(writable_.get(), nullptr);
        return;
      }
      output_.clear();
    }
    if (!nghttp2_session_want_read(session_.get()) && !nghttp2_session_want_write(session_.get())) {
      state_ = State::kDeaf;
      event_add(lingered_.get(), &kLinger);
    }
  }

  void go_away() override {
    if (state_ != State::kServing || last_stream_ != INT32_MAX) return;
    constexpr std::string_view kReason = "session_timed_out";
    last_stream_ = nghttp2_session_get_last_proc_stream_id(session_.get());
    nghttp2_submit_goaway(session_.get(), NGHTTP2_FLAG_NONE, last_stream_, NGHTTP2_NO_ERROR,
                          reinterpret_cast<const uint8_t*>(kReason.data()), kReason.size());
    flush_later();
  }

  void silence() override { state_ = State::kDeaf; }

  void drop() override {
    reset_on_close(SSL_get_fd(socket_.get()));
    close();
  }

 private:
  enum class State { kServing, kDeaf, kClosed };

  struct Stream {
    Request request;
    Reply reply;
    size_t body_sent = 0;
    std::optional<InFlight> in_flight;
  };

  template <void (Http2Connection::*Handler)()>
  event* on(int fd, short what) {
    return event_new(
        server_.base(), fd, what, [](int, short, void* data) { (self(data).*Handler)(); }, this);
  }

  static Http2Connection& self(void* data) { return *static_cast<Http2Connection*>(data); }

  nghttp2_session* new_session() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_option* options = nullptr;
    nghttp2_option_new(&options);
    nghttp2_option_set_no_closed_streams(options, 1);
    // libcurl 7.88 resets every stream that it has finished reading. nghttp2 would take the
    // thousandth for an attack, and disown with GOAWAY requests that we had already delivered.
    nghttp2_option_set_stream_reset_rate_limit(options, INT32_MAX, INT32_MAX);
    nghttp2_session* session = nullptr;
    nghttp2_session_server_new2(&session, callbacks, this, options);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return session;
  }

  void read() {
    std::array<uint8_t, kMaxRecordBytes> buffer;
    ERR_clear_error();
    while (state_ != State::kClosed) {
      const int size = SSL_read(socket_.get(), buffer.data(), buffer.size());
      if (size <= 0) {
        if (SSL_get_error(socket_.get(), size) != SSL_ERROR_WANT_READ) return close();
        break;
      }
      if (state_ == State::kServing &&
          nghttp2_session_mem_recv(session_.get(), buffer.data(), static_cast<size_t>(size)) < 0) {
        return close();
      }
      // Whatever is still in the socket wakes the loop again; OpenSSL's own buffer would not.
      if (!SSL_has_pending(socket_.get()) && BIO_pending(SSL_get_rbio(socket_.get())) == 0) break;
    }
    flush_later();
  }

  void flush_later() {
    if (!std::exchange(flush_wanted_, true)) server_.flush_later(number_);
  }

  void close() {
    state_ = State::kClosed;
    for (const Event* watched : {&readable_, &writable_, &lingered_}) event_del(watched->get());
    server_.retire(number_);
  }

  Stream* find(int32_t id) {
    const auto found = streams_.find(id);
    return found == streams_.end() ? nullptr : &found->second;
  }

  void handle(int32_t id, Stream& stream) {
    // Moved out, so that its memory serves the next request while this one's answer waits.
    stream.reply = server_.service().handle(Request{std::move(stream.request)}, number_);
    if (stream.reply.is_send) stream.in_flight.emplace(server_.service().stats());
    if (stream.reply.delay.count() == 0) return answer(id);
    server_.answer_after(stream.reply.delay, number_, id);
  }

  void respond(int32_t id, Stream& stream) {
    const Reply& reply = stream.reply;
    const std::string status = std::to_string(reply.status);
    const nghttp2_nv headers[] = {header(":status", status),
                                  header("content-type", reply.content_type()),
                                  header("retry-after", reply.retry_after)};
    const nghttp2_data_provider body{.source = {.ptr = &stream}, .read_callback = read_body};
    nghttp2_submit_response(session_.get(), id, headers,
                            std::size(headers) - (reply.retry_after.empty() ? 1 : 0), &body);
    flush_later();
  }

  void reset_stream(int32_t id, uint32_t code) {
    nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, id, code);
    flush_later();
  }

  static ssize_t read_body(nghttp2_session*, int32_t, uint8_t* buffer, size_t room, uint32_t* flags,
                           nghttp2_data_source* source, void*) {
    auto& stream = *static_cast<Stream*>(source->ptr);
    const std::string& body = stream.reply.body;
    const size_t size = body.copy(reinterpret_cast<char*>(buffer), room, stream.body_sent);
    stream.body_sent += size;
    if (stream.body_sent == body.size()) {
      *flags |= NGHTTP2_DATA_FLAG_EOF;
      if (stream.in_flight) stream.in_flight->mark_answered();
    }
    return static_cast<ssize_t>(size);
  }

  static int on_begin_headers(nghttp2_session*, const nghttp2_frame* frame, void* data) {
    Http2Connection& connection = self(data);
    // The client sends a stream above GOAWAY's last one again elsewhere, so it must not count here.
    if (frame->hd.stream_id > connection.last_stream_) return 0;
    connection.streams_.try_emplace(frame->hd.stream_id);
    int64_t& peak = connection.server_.service().stats().peak_streams;
    peak = std::max(peak, static_cast<int64_t>(connection.streams_.size()));
    return 0;
  }

  static int on_header(nghttp2_session*, const nghttp2_frame* frame, const uint8_t* name_bytes,
                       size_t name_size, const uint8_t* value_bytes, size_t value_size, uint8_t,
                       void* data) {
    Stream* stream = self(data).find(frame->hd.stream_id);
    if (!stream) return 0;
    const std::string_view name = as_text(name_bytes, name_size);
    const std::string_view value = as_text(value_bytes, value_size);
    if (name == ":method") stream->request.is_post = value == "POST";
    if (name == ":path") stream->request.path = value;
    if (name == "authorization") stream->request.authorization = value;
    return 0;
  }

  static int on_data(nghttp2_session*, uint8_t, int32_t id, const uint8_t* bytes, size_t size,
                     void* data) {
    Stream* stream = self(data).find(id);
    if (!stream) return 0;
    Request& request = stream->request;
    if (request.body.size() + size > kMaxBodyBytes) request.body_too_long = true;
    if (!request.body_too_long) request.body.append(as_text(bytes, size));
    return 0;
  }

  static int on_frame(nghttp2_session*, const nghttp2_frame* frame, void* data) {
    Http2Connection& connection = self(data);
    const nghttp2_frame_hd& head = frame->hd;
    const bool ends_request = (head.type == NGHTTP2_DATA || head.type == NGHTTP2_HEADERS) &&
                              (head.flags & NGHTTP2_FLAG_END_STREAM);
    if (!ends_request || connection.state_ != State::kServing) return 0;
    if (Stream* stream = connection.find(head.stream_id))
      connection.handle(head.stream_id, *stream);
    return 0;
  }

  // nghttp2 enforces the limit: with REFUSED_STREAM until the client has acknowledged it, and then,
  // like Google, with GOAWAY and PROTOCOL_ERROR.
  static int on_invalid_frame(nghttp2_session*, const nghttp2_frame* frame, int, void* data) {
    Http2Connection& connection = self(data);
    if (frame->hd.type == NGHTTP2_HEADERS && connection.streams_.size() >= kMaxStreams) {
      ++connection.server_.service().stats().stream_limit_errors;
    }
    return 0;
  }

  static int on_stream_close(nghttp2_session*, int32_t id, uint32_t, void* data) {
    self(data).streams_.erase(id);
    return 0;
  }

  Server& server_;
  uint64_t number_;
  TlsSocket socket_;
  Event readable_;
  Event writable_;
  Event lingered_;
  std::unordered_map<int32_t, Stream> streams_;
  Owned<nghttp2_session, nghttp2_session_del> session_;
  State state_ = State::kServing;
  int32_t last_stream_ = INT32_MAX;
  bool flush_wanted_ = false;
  std::string output_;
};

}  // namespace

std::unique_ptr<Connection> make_http2_connection(Server& server, uint64_t number,
                                                  TlsSocket socket) {
  return std::make_unique<Http2Connection>(server, number, std::move(socket));
}

}  // namespace notify::emulator
