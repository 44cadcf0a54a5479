#include "emulator/emulator.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include "emulator/control.h"
#include "emulator/files.h"
#include "emulator/server.h"
#include "emulator/text.h"

namespace notify::emulator {
namespace {

namespace fs = std::filesystem;

// Two emulators in one folder would repoint each other's key files. The lock ends with the process.
void claim_folder(const fs::path& dir) {
  std::error_code error;
  fs::create_directories(dir, error);
  if (error) throw std::system_error(error, "cannot make the folder " + dir.string());
  const int fd = open(dir.c_str(), O_RDONLY | O_DIRECTORY);
  if (fd < 0) throw_errno("cannot open " + dir.string());
  if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw std::runtime_error("another emulator is using " + dir.string());
  }
}

void allow_many_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

Owned<event_base, event_base_free> make_loop() {
  const Owned<event_config, event_config_free> config(event_config_new());
  event_config_set_flag(config.get(), EVENT_BASE_FLAG_PRECISE_TIMER);
  Owned<event_base, event_base_free> base(event_base_new_with_config(config.get()));
  if (!base) throw_errno("cannot make an event loop");
  return base;
}

Event set_on_signal(event_base* base, int signal, bool& flag) {
  Event handler(evsignal_new(
      base, signal, [](int, short, void* data) { *static_cast<bool*>(data) = true; }, &flag));
  evsignal_add(handler.get(), nullptr);
  return handler;
}

std::string shell_word(const std::string& text) {
  if (is_word(text, "/.-_:")) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace

void run(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  allow_many_connections();
  const auto base = make_loop();
  bool stopping = false;
  const Event on_term = set_on_signal(base.get(), SIGTERM, stopping);
  const Event on_interrupt = set_on_signal(base.get(), SIGINT, stopping);

  const int listener = listen_on(options.listen, options.port);
  const int control_listener = listen_on(kLoopback, options.control_port);
  const std::string url =
      "https://" + options.hostname + ":" + std::to_string(local_port(listener));
  const std::string control_url =
      "http://127.0.0.1:" + std::to_string(local_port(control_listener));

  const fs::path dir = fs::absolute(options.dir);
  claim_folder(dir);
  fs::remove(dir / "url");
  RequestLog log(options.log, options.log_file);
  Service service(Accounts(dir, options.projects, url + std::string(kTokenPath)), log);
  service.set_latency(std::chrono::milliseconds(options.latency_ms));
  service.oauth().set_lifetime(std::chrono::seconds(options.token_lifetime));
  for (const Rule& rule : options.rules) service.rules().add(rule);
  Server server(base.get(), listener, make_tls_context(dir, options.hostname), service);
  const Control control(control_listener, server);

  std::cerr << "Ready. Control API: " << control_url << "\nRun notify-sender with: --fcm-url "
            << url << " --ca-file " << shell_word(dir / "ca.pem") << " --credentials "
            << shell_word(service.accounts().key_file(service.accounts().first())) << "\n";
  write_file(dir / "control-url", control_url + "\n", Readers::kAnyone);
  write_file(dir / "url", url + "\n", Readers::kAnyone);

  while (!stopping) {
    if (event_base_loop(base.get(), EVLOOP_ONCE) < 0) throw_errno("the event loop failed");
    log.flush();  // first, so that a client that has its answer finds its line
    server.end_turn();
  }
  fs::remove(dir / "url");
  fs::remove(dir / "control-url");
}

}  // namespace notify::emulator
