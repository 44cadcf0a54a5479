// A Kafka properties file is refused with an Error, or means the same when written out again.
#include <cstring>

#include "fuzz.h"
#include "kafka/config.h"

void notify::fuzz::run(std::string_view input) {
  if (strcasestr(std::string{input}.c_str(), "plugin") != nullptr) return;  // would load a library
  kafka::Properties properties;
  try {
    properties = kafka::parse_properties(input, "file");
  } catch (const kafka::Error& error) {
    return require(is_text(error.what()));
  }
  kafka::version_warning(properties);
  std::string clean;
  for (const auto& [name, value] : properties) clean.append(name + "=").append(value + "\r\n");
  require(kafka::parse_properties(clean, "file") == properties);
}
