#include "sender/options.h"

#include <CLI/CLI.hpp>
#include <charconv>

namespace notify::sender {
namespace {

std::string trimmed(std::string text) {
  return CLI::detail::trim(text);
}

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? trimmed(value) : "";
}

std::optional<unsigned> parse_rate(const std::string& text) {
  if (text.empty()) return std::nullopt;
  unsigned rate = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rate);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw std::invalid_argument("--max-rate must be a whole number of requests a second, not " +
                                text);
  }
  return rate;
}

log::Format parse_format(const std::string& text) {
  const std::string name = CLI::detail::to_lower(text);
  if (name == "json") return log::Format::kJson;
  if (name == "text" || name.empty()) return log::Format::kText;
  throw std::invalid_argument("--log-format must be text or json, not " + text);
}

void choose_key_files(fcm::Options& fcm) {
  if (fcm.key_files.empty()) {
    for (const std::string& path :
         CLI::detail::split(from_environment("NOTIFY_CREDENTIALS"), ':')) {
      if (!trimmed(path).empty()) fcm.key_files.push_back(trimmed(path));
    }
  }
  if (!fcm.key_files.empty() || fcm.use_metadata_server) return;
  const std::string standard = from_environment("GOOGLE_APPLICATION_CREDENTIALS");
  if (standard.empty()) {
    throw std::invalid_argument(
        "no credentials: pass --credentials KEY.json, or set GOOGLE_APPLICATION_CREDENTIALS");
  }
  fcm.key_files.push_back(standard);
}

}  // namespace

std::variant<Options, std::string> parse_options(int argc, const char* const* argv) {
  Options options;
  std::string max_rate;
  std::string log_format;
  CLI::App app{"Sends the push notifications that notify_ext records to Firebase Cloud Messaging.",
               "notify-sender"};
  app.set_version_flag("--version", "notify-sender " NOTIFY_VERSION);
  app.allow_extras();  // CLI11's own message would repeat a stray password
  const auto add = [&app](const char* flag, std::string& value, const char* type,
                          const char* variable, const char* help) {
    app.add_option(flag, value, help)->type_name(type)->envname(variable)->transform(trimmed);
  };
  add("--database", options.database, "CONNINFO", "NOTIFY_DATABASE",
      "libpq connection string or URI; PGHOST, PGPASSFILE and the like apply too");
  app.add_option("--credentials", options.fcm.key_files,
                 "Service-account key; repeat for more projects. Default: NOTIFY_CREDENTIALS "
                 "(paths joined by ':'), then GOOGLE_APPLICATION_CREDENTIALS")
      ->type_name("KEY.json")
      ->transform(trimmed);
  app.add_flag("--metadata-credentials", options.fcm.use_metadata_server,
               "Use the service account of Google Cloud's metadata server")
      ->envname("NOTIFY_METADATA_CREDENTIALS")
      ->transform(trimmed);
  add("--fcm-url", options.fcm.url, "URL", "NOTIFY_FCM_URL", "Default: https://fcm.googleapis.com");
  add("--ca-file", options.fcm.ca_file, "FILE", "NOTIFY_CA_FILE",
      "Certificates to trust for FCM and access tokens, instead of the system's");
  add("--max-rate", max_rate, "N", "NOTIFY_MAX_RATE",
      "Requests a second for each project; 0 is unlimited. Default: 1000, rising to 9000 over a "
      "minute of load");
  add("--kafka-brokers", options.kafka_brokers, "HOST:PORT,...", "NOTIFY_KAFKA_BROKERS",
      "Where this host finds the brokers, if not at notify_ext.kafka_brokers");
  add("--kafka-config", options.kafka_config, "FILE", "NOTIFY_KAFKA_CONFIG",
      "librdkafka properties, for TLS and SASL");
  add("--listen", options.listen, "HOST:PORT|off", "NOTIFY_LISTEN",
      "Serves /metrics and /health. Default: 127.0.0.1, on the first free port from 9464");
  add("--log-format", log_format, "text|json", "NOTIFY_LOG_FORMAT", "Default: text");
  app.add_flag("--check", options.check, "Test the database, Kafka and the credentials, then exit");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion& version) {
    return std::string{version.what()} + "\n";
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string{error.what()} + "; see --help");
  }
  for (const std::string& extra : app.remaining()) {
    throw std::invalid_argument(
        extra.starts_with('-') ? "unknown flag " + extra.substr(0, extra.find('=')) + "; see --help"
                               : "a value has no flag; put one that holds spaces in quotes");
  }
  options.fcm.max_rate = parse_rate(max_rate);
  options.log_format = parse_format(log_format);
  if (const std::string host = from_environment("GCE_METADATA_HOST"); !host.empty()) {
    options.fcm.metadata_host = host;
  }
  choose_key_files(options.fcm);
  return options;
}

kafka::Config kafka_config(const Options& options, const std::string& brokers,
                           const std::string& topic_prefix, kafka::Properties properties) {
  if (brokers.empty()) return {};
  return {options.kafka_brokers.empty() ? brokers : options.kafka_brokers, topic_prefix,
          std::move(properties)};
}

}  // namespace notify::sender
