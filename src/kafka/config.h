// Where the brokers are, and the user's own librdkafka properties.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace notify::kafka {

// The message never holds a property's value, which may be a secret.
class Error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Properties = std::vector<std::pair<std::string, std::string>>;

struct Config {
  std::string brokers;
  std::string topic_prefix;
  Properties properties;  // laid over our defaults

  bool operator==(const Config&) const = default;
};

// Parses `name=value` lines and checks each with librdkafka. Throws Error naming `file` and line.
Properties parse_properties(std::string_view text, const std::string& file);

// The same for a file on disk. An empty path gives no properties.
Properties read_properties(const std::string& path);

// What the installed librdkafka will get wrong with these properties; empty if nothing.
std::string version_warning(const Properties& properties);

}  // namespace notify::kafka
