#pragma once

#include <memory>

#include "emulator/connection.h"
#include "emulator/socket.h"

namespace notify::emulator {

class Server;

std::unique_ptr<Connection> make_http2_connection(Server& server, uint64_t number,
                                                  TlsSocket socket);

}  // namespace notify::emulator
