#include <CLI/CLI.hpp>
#include <iomanip>
#include <iostream>
#include <map>

#include "emulator/emulator.h"
#include "emulator/text.h"

namespace notify::emulator {
namespace {

constexpr int kUsageError = 2;

void print_answers(std::string_view heading, std::span<const Answer> answers) {
  std::cout << heading << "\n";
  for (const Answer& answer : answers) {
    std::cout << "  " << std::left << std::setw(34) << answer.name << std::setw(5)
              << (answer.status ? std::to_string(answer.status) : "-")
              << (answer.delivers ? "Delivers. " : "") << answer.summary << "\n";
  }
}

void list_answers() {
  print_answers("Send endpoint:", send_answers());
  print_answers("Token endpoint:", token_answers());
  throw CLI::Success();
}

std::vector<Rule> parse_rules(const std::vector<std::string>& texts) {
  std::vector<Rule> rules;
  for (const std::string& text : texts) {
    try {
      rules.push_back(parse_rule(text));
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError("--fail " + text, error.what());
    }
  }
  return rules;
}

std::string check_project(const std::string& id) {
  return is_project_id(id) ? "" : '"' + id + "\" is not a project id, such as my-app-1234";
}

std::string check_hostname(const std::string& name) {
  return is_word(name, "-_.") ? "" : '"' + name + "\" is not a host name or an IPv4 address";
}

void define_flags(CLI::App& app, Options& options) {
  static const std::map<std::string, LogFormat> formats{{"text", LogFormat::kText},
                                                        {"json", LogFormat::kJson},
                                                        {"compact", LogFormat::kCompact},
                                                        {"none", LogFormat::kNone}};
  const CLI::Range port(0, 65535, "");
  app.set_version_flag("--version", "notify-fcm-emulator " NOTIFY_VERSION);
  app.option_defaults()->always_capture_default();
  app.add_option("--dir", options.dir, "Folder for its certificate, key files and URL");
  app.add_option("--project", options.projects, "A project to make a key file for; repeatable")
      ->check(check_project);
  app.add_option("--port", options.port, "TLS port; 0 picks a free one")->check(port);
  app.add_option("--control-port", options.control_port,
                 "Loopback port of the control API; 0 picks a free one")
      ->check(port);
  app.add_option("--listen", options.listen, "IPv4 address of the TLS port");
  app.add_option("--hostname", options.hostname, "The name by which clients reach it")
      ->check(check_hostname);
  app.add_option_function<std::string>(
         "--log", [&options](const std::string& name) { options.log = formats.at(name); },
         "How to print each request")
      ->transform(CLI::IsMember(formats, CLI::ignore_case))
      ->default_str("text");
  app.add_option("--log-file", options.log_file, "Append to this file, not to standard output");
  app.add_option("--latency", options.latency_ms, "Milliseconds before each send is answered");
  app.add_option("--token-lifetime", options.token_lifetime, "Seconds that an access token lasts");
  app.add_option_function<std::vector<std::string>>(
         "--fail", [&options](const auto& texts) { options.rules = parse_rules(texts); },
         "Give this answer to a token or a 'prefix*'; repeatable. Options follow after commas, as "
         "in '*=unavailable,probability=0.1,retry_after=30'")
      ->type_name("TOKEN=ANSWER");
  app.add_flag_callback("--list-answers", list_answers, "Print the names of the answers and exit");
}

int complain(const std::exception& error, int status) {
  std::cerr << "notify-fcm-emulator: " << printable(error.what()) << "\n";
  return status;
}

int parse_and_run(int argc, char** argv) {
  Options options;
  CLI::App app("A local Firebase Cloud Messaging (HTTP v1) for tests.", "notify-fcm-emulator");
  define_flags(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return error.get_exit_code() == 0 ? app.exit(error) : complain(error, kUsageError);
  }
  run(options);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace notify::emulator

int main(int argc, char** argv) {
  try {
    return notify::emulator::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    return notify::emulator::complain(error, EXIT_FAILURE);
  }
}
