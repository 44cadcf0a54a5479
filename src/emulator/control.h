// The plain HTTP port: the control API, and a stand-in for Google's metadata server.
#pragma once

#include <string>
#include <vector>

#include "emulator/server.h"

namespace notify::emulator {

class Control {
 public:
  Control(int listener, Server& server);
  ~Control();
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;

 private:
  void handle(evhttp_request* request);
  void serve_metadata(evhttp_request* request, std::string_view path);

  // Throws std::invalid_argument for bad input.
  Reply run(const std::string& command, const std::string& body);
  std::string stats_json() const;

  Server& server_;
  Service& service_;
  HttpServer http_;
  std::vector<evhttp_request*> hanging_;
};

}  // namespace notify::emulator
