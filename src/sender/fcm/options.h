// What the user says about FCM.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace notify::sender::fcm {

struct Options {
  std::vector<std::string> key_files;
  bool use_metadata_server = false;
  std::string metadata_host = "metadata.google.internal";
  std::string url = "https://fcm.googleapis.com";
  std::string ca_file;
  std::optional<unsigned> max_rate;  // none: the default ramp; 0: unlimited
};

}  // namespace notify::sender::fcm
