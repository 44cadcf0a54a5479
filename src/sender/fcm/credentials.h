// Where access tokens come from: a service account's key file, or the metadata server.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sender/clock.h"
#include "sender/fcm/options.h"
#include "sender/http/curl.h"

namespace notify::sender::fcm {

struct AccessToken {
  std::string project;
  http::BearerToken bearer;
  Duration lifetime{};
};

// Failures throw an exception that says what to do, and holds no secret.
class Credentials {
 public:
  virtual ~Credentials() = default;

  // Empty if only fetch() can tell.
  virtual std::string project() const = 0;
  // Returns whether they have changed. If it throws, the earlier ones stay in use.
  virtual bool reload() = 0;
  virtual AccessToken fetch(const http::Trust& trust, const std::stop_token& stop) = 0;
};

// One for each project, the default first. Does not use the network.
std::vector<std::unique_ptr<Credentials>> load_credentials(const Options& options);

// --fcm-url without a final slash. Throws unless it is an https URL.
std::string base_url(const Options& options);

}  // namespace notify::sender::fcm
