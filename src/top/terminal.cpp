#include "top/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace notify::top {
namespace {

// The alternate screen, no cursor, and no wrapping: terminals differ on the width of some emoji.
constexpr std::string_view kEnter = "\033[?1049h\033[?25l\033[?7l";
constexpr std::string_view kLeave = "\033[?7h\033[?25h\033[?1049l";

void write_out(std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

int capture_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP}) {
    sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const int fd = signalfd(-1, &signals, SFD_CLOEXEC);
  if (fd < 0) throw std::system_error(errno, std::generic_category(), "signalfd");
  return fd;
}

}  // namespace

bool is_terminal() {
  return isatty(STDOUT_FILENO) != 0 && variable("TERM") != "dumb";
}

bool wants_colour() {
  return is_terminal() && variable("NO_COLOR").empty();
}

Size terminal_size() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return {size.ws_col > 0 ? size.ws_col : 80, size.ws_row > 0 ? size.ws_row : 24};
}

Terminal::Terminal() : signals_(capture_signals()) {
  if (termios modes{}; tcgetattr(STDIN_FILENO, &modes) == 0) keyboard_ = modes;
  enter();
}

Terminal::~Terminal() {
  leave();
  close(signals_);
}

void Terminal::enter() {
  if (keyboard_) {
    termios modes = *keyboard_;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  write_out(kEnter);
}

void Terminal::leave() {
  write_out(kLeave);
  if (keyboard_) tcsetattr(STDIN_FILENO, TCSANOW, &*keyboard_);
}

void Terminal::draw(const Sight& sight) {
  const Size size = terminal_size();
  Lines lines = compose(sight, size);
  lines.resize(size.height);
  std::string frame;
  for (std::size_t row = 0; row < lines.size(); ++row) {
    frame += "\033[" + std::to_string(row + 1) + ";1H\033[K";
    frame += paint(lines[row], size.width, wants_colour());
  }
  write_out(frame);
}

bool Terminal::wait(int news) {
  std::array<pollfd, 3> sources{
      {{signals_, POLLIN, 0}, {keyboard_ ? STDIN_FILENO : -1, POLLIN, 0}, {news, POLLIN, 0}}};
  poll(sources.data(), sources.size(), 1000);
  if (sources[0].revents != 0) return take_signal();
  if (sources[1].revents == 0) return true;
  std::array<char, 256> keys{};
  const ssize_t count = ::read(STDIN_FILENO, keys.data(), keys.size());
  return count > 0 &&
         std::string_view(keys.data(), count).find_first_of("qQ") == std::string_view::npos;
}

bool Terminal::take_signal() {
  signalfd_siginfo info{};
  if (::read(signals_, &info, sizeof info) < 0) return true;
  if (info.ssi_signo != SIGTSTP) return info.ssi_signo == SIGWINCH;
  leave();
  raise(SIGSTOP);
  enter();
  return true;
}

}  // namespace notify::top
