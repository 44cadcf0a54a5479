#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "top/terminal.h"
#include "top/text.h"

namespace notify::top {
namespace {

constexpr int kUnhealthy = 1;
constexpr int kFailed = 2;

int print_once(const Reading& reading) {
  Size size;
  if (is_terminal()) size.width = terminal_size().width;
  for (const Line& line : compose({reading, {}, {}}, size)) {
    std::puts(paint(line, size.width, wants_colour()).c_str());
  }
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  return reading.problems() == 0 ? EXIT_SUCCESS : kUnhealthy;
}

[[noreturn]] void watch(sender::Database& database, Reading first, Watcher::Seconds interval) {
  {
    Terminal terminal;
    Watcher& watcher = *new Watcher{database, std::move(first), interval};
    do {
      terminal.draw(watcher.look());
    } while (terminal.wait(watcher.fd()));
  }
  std::_Exit(EXIT_SUCCESS);  // the watcher's thread is still at work
}

int run(int argc, const char* const* argv) {
  std::string conninfo;
  double interval = 1;
  bool once = false;
  CLI::App app{
      "Shows the notify_ext pipeline, live. It needs only the role notify_monitor. Press q to "
      "quit.",
      "notify-top"};
  app.set_version_flag("--version", "notify-top " NOTIFY_VERSION);
  app.allow_extras();  // CLI11's own message would repeat a stray password
  app.add_option(
         "-d,--database", conninfo,
         "Database name, libpq connection string or URI; PGHOST, PGPASSFILE and the like apply too")
      ->type_name("CONNINFO")
      ->envname("NOTIFY_DATABASE");
  app.add_option("--interval", interval, "Between readings. Default: 1")->type_name("SECONDS");
  app.add_flag(
      "--once", once,
      "Print one reading, as when the output is not a terminal. Exits with 0 if all is ok, "
      "1 if there is a problem, and 2 if it cannot tell");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  for (const std::string& extra : app.remaining()) {
    throw std::invalid_argument(
        extra.starts_with('-') ? "unknown flag " + extra.substr(0, extra.find('=')) + "; see --help"
                               : "a value has no flag; name the database with --database");
  }
  if (!(interval >= 0.1 && interval <= 3600)) {
    throw std::invalid_argument("--interval must be from 0.1 to 3600 seconds");
  }

  setenv("PGAPPNAME", "notify-top", 0);
  sender::Database database{CLI::detail::trim(conninfo)};
  Reading first = read(database);
  if (once || !is_terminal()) return print_once(first);
  watch(database, std::move(first), Watcher::Seconds{interval});
}

}  // namespace
}  // namespace notify::top

int main(int argc, char** argv) {
  try {
    return notify::top::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "notify-top: %s\n", notify::top::printable(error.what()).c_str());
    return notify::top::kFailed;
  }
}
