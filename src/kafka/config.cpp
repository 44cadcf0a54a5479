#include "kafka/config.h"

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace notify::kafka {
namespace {

constexpr std::size_t kMaxFileBytes = 1 << 20;
constexpr int kFirstVersionWithScram = 0x02060100;

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\f";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

template <typename Convert>
std::string with_case(std::string_view text, Convert convert) {
  std::string result{text};
  for (char& c : result) c = static_cast<char>(convert(static_cast<unsigned char>(c)));
  return result;
}

bool names_mechanism(std::string_view name) {
  return name == "sasl.mechanism" || name == "sasl.mechanisms";
}

// A stray line may be part of a secret, so only what looks like a name is repeated.
std::string quoted_name(const std::string& name) {
  const bool plausible =
      name.find('.') != std::string::npos &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz._") == std::string::npos;
  return plausible ? " \"" + name + "\"" : "";
}

// librdkafka's own message would quote the value.
void check(const std::string& name, const std::string& value, const std::string& where) {
  if (name == "sasl.jaas.config" || name.starts_with("ssl.truststore.")) {
    throw Error(where + "property" + quoted_name(name) +
                " is for Java clients; use sasl.username, sasl.password and ssl.ca.location");
  }
  const std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> conf{
      rd_kafka_conf_new(), rd_kafka_conf_destroy};
  char unused[256];
  switch (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), unused, sizeof unused)) {
    case RD_KAFKA_CONF_OK:
      return;
    case RD_KAFKA_CONF_UNKNOWN:
      throw Error(where + "librdkafka " + rd_kafka_version_str() + " has no such property" +
                  quoted_name(name));
    default:
      throw Error(where + "librdkafka " + rd_kafka_version_str() +
                  " does not take this value for \"" + name + "\"");
  }
}

}  // namespace

Properties parse_properties(std::string_view text, const std::string& file) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error(file + ": not UTF-8 text (is it UTF-16?); save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Properties properties;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_line(text));
    if (line.empty() || line.front() == '#' || line.front() == '!') continue;
    const std::string where = file + ", line " + std::to_string(number) + ": ";
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) throw Error(where + "expected name=value");
    std::string name = with_case(trim(line.substr(0, equals)), ::tolower);
    std::string value{trim(line.substr(equals + 1))};
    if (names_mechanism(name)) value = with_case(value, ::toupper);
    check(name, value, where);
    properties.emplace_back(std::move(name), std::move(value));
  }
  return properties;
}

Properties read_properties(const std::string& path) {
  if (path.empty()) return {};
  const std::unique_ptr<FILE, int (*)(FILE*)> file{std::fopen(path.c_str(), "rbe"), std::fclose};
  std::string text(kMaxFileBytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    throw Error("cannot read " + path + ": " + std::generic_category().message(errno));
  }
  if (text.size() > kMaxFileBytes) throw Error(path + ": over 1 MiB, so not a properties file");
  return parse_properties(text, path);
}

std::string version_warning(const Properties& properties) {
  const bool scram = std::ranges::any_of(properties, [](const auto& property) {
    return names_mechanism(property.first) && property.second.starts_with("SCRAM");
  });
  if (!scram || rd_kafka_version() >= kFirstVersionWithScram) return {};
  return std::string{"librdkafka "} + rd_kafka_version_str() +
         " cannot log in to Kafka 4 with SCRAM; install librdkafka 2.6.1 or later, or use PLAIN "
         "over TLS or a client certificate";
}

}  // namespace notify::kafka
