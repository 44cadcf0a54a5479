#include "emulator/crypto.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <stdexcept>

#include "emulator/files.h"

namespace notify::emulator {
namespace {

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;
using Bio = Owned<BIO, BIO_free>;

constexpr long kDay = 24 * 3600;
constexpr long kValidDays = 825;  // the most that Apple's TLS clients accept
constexpr size_t kReadBufferBytes = 64 * 1024;

void require(bool ok, const std::string& what) {
  if (ok) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw std::runtime_error("cannot " + what + (reason ? std::string(": ") + reason : ""));
}

std::string to_pem(auto write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  require(bio && write(bio.get()) == 1, "write PEM");
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<size_t>(size)};
}

std::string key_pem(const Key& key) {
  return to_pem([&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string certificate_pem(const Certificate& certificate) {
  return to_pem([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate.get()); });
}

// Self-signed if there is no issuer.
Certificate make_certificate(const std::string& name, const Key& key, X509* issuer,
                             const Key& issuer_key,
                             std::initializer_list<std::pair<int, std::string>> extensions) {
  Certificate certificate(X509_new());
  X509* x509 = certificate.get();
  require(x509 && key, "make a certificate");
  X509_set_version(x509, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(x509), std::stol(random_text(18, "123456789")));
  X509_gmtime_adj(X509_getm_notBefore(x509), -kDay);
  X509_gmtime_adj(X509_getm_notAfter(x509), (kValidDays - 1) * kDay);
  X509_set_pubkey(x509, key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  if (!issuer) issuer = x509;
  X509_set_issuer_name(x509, X509_get_subject_name(issuer));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, x509, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    require(extension && X509_add_ext(x509, extension.get(), -1) == 1, "certify " + value);
  }
  require(X509_sign(x509, issuer_key.get(), EVP_sha256()) > 0, "sign a certificate");
  return certificate;
}

bool is_address(const std::string& host) {
  in_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1;
}

// The authority's key is thrown away, so trusting ca.pem trusts this one server and no other.
void write_certificates(const std::filesystem::path& ca_file,
                        const std::filesystem::path& server_file, const std::string& hostname) {
  const Key ca_key(EVP_EC_gen("P-256"));
  const Key key(EVP_EC_gen("P-256"));
  const Certificate ca = make_certificate("notify-fcm-emulator CA", ca_key, nullptr, ca_key,
                                          {{NID_basic_constraints, "critical,CA:TRUE"},
                                           {NID_key_usage, "critical,keyCertSign"},
                                           {NID_subject_key_identifier, "hash"}});
  std::string names = "DNS:localhost,IP:127.0.0.1";
  if (hostname != "localhost" && hostname != "127.0.0.1") {
    names += (is_address(hostname) ? ",IP:" : ",DNS:") + hostname;
  }
  const Certificate server = make_certificate("notify-fcm-emulator", key, ca.get(), ca_key,
                                              {{NID_basic_constraints, "critical,CA:FALSE"},
                                               {NID_ext_key_usage, "serverAuth"},
                                               {NID_authority_key_identifier, "keyid"},
                                               {NID_subject_alt_name, names}});
  write_file(server_file, certificate_pem(server) + key_pem(key), Readers::kOwner);
  write_file(ca_file, certificate_pem(ca), Readers::kAnyone);
}

Certificate read_certificate(const std::filesystem::path& path) {
  const Bio bio(BIO_new_file(path.c_str(), "r"));
  return Certificate(bio ? PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr) : nullptr);
}

bool can_reuse(const Certificate& ca, const Certificate& server, const std::string& hostname) {
  if (!ca || !server || X509_verify(server.get(), X509_get0_pubkey(ca.get())) != 1) return false;
  if (X509_cmp_current_time(X509_get0_notAfter(server.get())) <= 0) return false;
  return X509_check_host(server.get(), hostname.c_str(), 0, 0, nullptr) == 1 ||
         X509_check_ip_asc(server.get(), hostname.c_str(), 0) == 1;
}

int choose_protocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned int offered_size, void* /*argument*/) {
  static constexpr unsigned char kSupported[] = "\x02h2\x08http/1.1";
  const int result =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, kSupported,
                            sizeof kSupported - 1, offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

}  // namespace

TlsContext make_tls_context(const std::filesystem::path& dir, const std::string& hostname) {
  const auto ca_file = dir / "ca.pem";
  const auto server_file = dir / "server.pem";
  if (!can_reuse(read_certificate(ca_file), read_certificate(server_file), hostname)) {
    write_certificates(ca_file, server_file, hostname);
  }
  ERR_clear_error();

  TlsContext context(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* tls = context.get();
  require(tls && SSL_CTX_use_certificate_file(tls, server_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_use_PrivateKey_file(tls, server_file.c_str(), SSL_FILETYPE_PEM) == 1,
          "use " + server_file.string());
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  SSL_CTX_set_mode(tls, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_default_read_buffer_len(tls, kReadBufferBytes);
  SSL_CTX_set_alpn_select_cb(tls, choose_protocol, nullptr);
  return context;
}

std::string new_rsa_key_pem() {
  const Key key(EVP_RSA_gen(2048));
  require(key != nullptr, "make an RSA key");
  return key_pem(key);
}

std::string public_key_pem(const std::string& private_pem) {
  const Bio source(BIO_new_mem_buf(private_pem.c_str(), -1));
  char no_password[] = "";
  const Key key(PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, no_password));
  if (!key) return "";
  return to_pem([&](BIO* bio) { return PEM_write_bio_PUBKEY(bio, key.get()); });
}

std::string random_text(size_t length, std::string_view alphabet) {
  std::string text(length, '\0');
  require(RAND_bytes(reinterpret_cast<unsigned char*>(text.data()), static_cast<int>(length)) == 1,
          "get random bytes");
  for (char& c : text) c = alphabet[static_cast<unsigned char>(c) % alphabet.size()];
  return text;
}

}  // namespace notify::emulator
