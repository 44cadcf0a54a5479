// Keys and certificates, made with OpenSSL.
#pragma once

#include <openssl/ssl.h>

#include <filesystem>
#include <string>

#include "emulator/owned.h"

namespace notify::emulator {

using TlsContext = Owned<SSL_CTX, SSL_CTX_free>;

// Uses ca.pem and server.pem in `dir`, after making them if they are missing or do not cover
// `hostname`.
TlsContext make_tls_context(const std::filesystem::path& dir, const std::string& hostname);

std::string new_rsa_key_pem();

// Empty if `private_pem` is no key.
std::string public_key_pem(const std::string& private_pem);

std::string random_text(size_t length, std::string_view alphabet);

}  // namespace notify::emulator
