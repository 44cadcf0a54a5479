#include "sender/fcm/credentials.h"

#include <filesystem>
#include <jwt/jwt.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "sender/fcm/json_fields.h"
#include "sender/files.h"
#include "sender/log.h"

namespace notify::sender::fcm {
namespace {

using nlohmann::json;

constexpr const char* kScope = "https://www.googleapis.com/auth/firebase.messaging";
constexpr const char* kGoogleTokenUri = "https://oauth2.googleapis.com/token";
constexpr std::size_t kMaxQuotedBytes = 200;

bool is_project_id(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == ':';
  });
}

std::string body_of(const http::Response& response, const std::string& server,
                    const std::string& advice) {
  if (response.error != CURLE_OK) {
    throw std::runtime_error("cannot reach " + server + " (" + curl_easy_strerror(response.error) +
                             "); " + http::advice_for(response.error));
  }
  if (response.status == 200) return response.body;
  const json reply = json::parse(response.body, nullptr, false);
  const std::string reason = text_at(reply, "error") + " " + text_at(reply, "error_description");
  throw std::runtime_error(
      server + " answered " +
      log::one_line(std::to_string(response.status) + " " + reason.substr(0, kMaxQuotedBytes)) +
      "; " + (response.status >= 500 || response.status == 429 ? "trying again" : advice));
}

AccessToken parse_token(const std::string& body, const std::string& server, std::string project) {
  const json reply = json::parse(body, nullptr, false);
  auto bearer = http::BearerToken::from(text_at(reply, "access_token"));
  if (!bearer) {
    throw std::runtime_error(server + " answered without a usable access_token");
  }
  const json& expires_in = child(reply, "expires_in");
  const double seconds = expires_in.is_number() ? expires_in.get<double>() : 3600;
  return {std::move(project), std::move(*bearer), from_seconds(std::clamp(seconds, 1.0, 86400.0))};
}

struct Key {
  std::string project;
  std::string id;
  std::string pem;
  std::string email;
  std::string token_uri;

  std::string assertion() const {
    const auto now = std::chrono::system_clock::now();
    jwt::jwt_object token{jwt::params::algorithm("RS256"), jwt::params::secret(pem)};
    if (!id.empty()) token.header().add_header("kid", id);
    token.add_claim("iss", email)
        .add_claim("scope", kScope)
        .add_claim("aud", kGoogleTokenUri)
        .add_claim("iat", now)
        .add_claim("exp", now + 1h);
    return token.signature();
  }
};

Key parse_key(const std::string& text, const std::string& path) {
  const auto refuse = [&path](const std::string& reason) {
    return std::invalid_argument("key file " + path + " " + reason);
  };
  const std::string advice =
      "; download a key in the Firebase console, under Project settings, Service accounts";
  if (text.find('\0') != std::string::npos) {
    throw refuse("is not UTF-8 text (is it UTF-16?); save it as UTF-8");
  }
  const json file = json::parse(text, nullptr, false);
  if (!file.is_object()) throw refuse("is not a JSON object" + advice);
  if (file.contains("project_info")) throw refuse("is an app's google-services.json" + advice);
  const auto field = [&](const char* name) {
    std::string value = log::one_line(text_at(file, name));
    if (value.empty()) throw refuse(std::string{"has no \""} + name + "\"" + advice);
    return value;
  };
  if (const std::string type = field("type"); strcasecmp(type.c_str(), "service_account") != 0) {
    throw refuse("is of type \"" + type.substr(0, 40) + "\", not \"service_account\"" + advice);
  }
  field("private_key");
  Key key{field("project_id"), text_at(file, "private_key_id"), text_at(file, "private_key"),
          field("client_email"), field("token_uri")};
  if (!is_project_id(key.project)) throw refuse("has a \"project_id\" that is not a project's id");
  if (!http::is_https_url(key.token_uri)) throw refuse("has a \"token_uri\" that is not https");
  try {
    // OpenSSL would ask the terminal for the passphrase.
    if (key.pem.find("ENCRYPTED") != std::string::npos) throw std::invalid_argument("encrypted");
    key.assertion();
  } catch (const std::exception&) {
    throw refuse("has a \"private_key\" that is not a plain RSA key in PEM form" + advice);
  }
  return key;
}

class KeyFile : public Credentials {
 public:
  explicit KeyFile(std::string path)
      : path_(std::move(path)),
        text_(read_file(path_, "key file")),
        key_(parse_key(text_, path_)) {}

  std::string project() const override { return key_.project; }

  bool reload() override {
    std::error_code ignored;
    if (std::filesystem::is_fifo(path_, ignored)) return false;  // a pipe gives its text once
    std::string text = read_file(path_, "key file");
    if (text == text_) return false;
    key_ = parse_key(text, path_);
    text_ = std::move(text);
    log::info("read the new key in " + path_);
    return true;
  }

  AccessToken fetch(const http::Trust& trust, const std::stop_token& stop) override {
    const std::string form =
        "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=" +
        key_.assertion();
    const std::string body =
        body_of(http::fetch({key_.token_uri, {}}, form, trust, stop), key_.token_uri,
                "check that the key in " + path_ + " is still valid, and this host's clock");
    return parse_token(body, key_.token_uri, key_.project);
  }

 private:
  std::string path_;
  std::string text_;
  Key key_;
};

class MetadataServer : public Credentials {
 public:
  explicit MetadataServer(std::string host) : host_(std::move(host)) {}

  std::string project() const override { return {}; }
  bool reload() override { return false; }

  AccessToken fetch(const http::Trust& trust, const std::stop_token& stop) override {
    const std::string server = "the metadata server at " + host_;
    const auto get = [&](const std::string& path) {
      const http::Endpoint endpoint{"http://" + host_ + "/computeMetadata/v1/" + path,
                                    {"Metadata-Flavor: Google"},
                                    http::Endpoint::Route::kNeverByProxy};
      return body_of(http::fetch(endpoint, std::nullopt, trust, stop), server,
                     "give this instance a service account");
    };
    std::string project = log::one_line(get("project/project-id"));
    if (!is_project_id(project)) throw std::runtime_error(server + " gave no project id");
    return parse_token(get(std::string{"instance/service-accounts/default/token?scopes="} + kScope),
                       server, std::move(project));
  }

 private:
  std::string host_;
};

}  // namespace

std::vector<std::unique_ptr<Credentials>> load_credentials(const Options& options) {
  std::vector<std::unique_ptr<Credentials>> all;
  if (options.use_metadata_server) {
    all.push_back(std::make_unique<MetadataServer>(options.metadata_host));
  }
  std::set<std::string> projects;
  for (const std::string& path : options.key_files) {
    if (path.find('{') != std::string::npos && path.find("private_key") != std::string::npos) {
      throw std::invalid_argument("the credentials must be a key file's path, not its content");
    }
    const std::string project = all.emplace_back(std::make_unique<KeyFile>(path))->project();
    if (!projects.insert(project).second) {
      throw std::invalid_argument("two key files are for project " + project + "; pass only one");
    }
  }
  return all;
}

std::string base_url(const Options& options) {
  if (!http::is_https_url(options.url)) {
    throw std::invalid_argument("--fcm-url must be an https:// URL");
  }
  return options.url.substr(0, options.url.find_last_not_of('/') + 1);
}

}  // namespace notify::sender::fcm
