// Threads that are safe to have inside a Postgres process.
#pragma once

#include <functional>
#include <memory>
#include <thread>

namespace notify::kafka {

// Starts a thread on which every signal is blocked.
std::thread start_thread(std::function<void()> body);

// While any such token lives, exit() ends the process, with the status given, before OpenSSL's
// exit handler can free what librdkafka's threads are using. Take it after OpenSSL is initialised.
std::shared_ptr<void> guard_exit();

}  // namespace notify::kafka
