#include "emulator/accounts.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "emulator/crypto.h"
#include "emulator/files.h"

namespace notify::emulator {

Accounts::Accounts(std::filesystem::path dir, const std::vector<std::string>& projects,
                   std::string token_uri)
    : dir_(std::move(dir)), token_uri_(std::move(token_uri)) {
  for (const std::string& project : projects) {
    if (by_project(project)) continue;
    Account account{project, "fcm-emulator@" + project + ".iam.gserviceaccount.com"};
    if (std::filesystem::exists(key_file(account))) {
      reuse_key(account);
    } else {
      make_key(account);
    }
    accounts_.push_back(std::move(account));
  }
}

const Account* Accounts::by_project(std::string_view project) const {
  const auto found = std::ranges::find(accounts_, project, &Account::project);
  return found == accounts_.end() ? nullptr : &*found;
}

const Account* Accounts::by_email(std::string_view email) const {
  const auto found = std::ranges::find(accounts_, email, &Account::email);
  return found == accounts_.end() ? nullptr : &*found;
}

std::filesystem::path Accounts::key_file(const Account& account) const {
  return dir_ / (account.project + ".json");
}

void Accounts::rotate_key(std::string_view project) {
  const auto found = std::ranges::find(accounts_, project, &Account::project);
  if (found == accounts_.end()) {
    throw std::invalid_argument("unknown project \"" + std::string(project) + "\"");
  }
  make_key(*found);
}

// A file of the same name may be somebody's real key, which must not be overwritten.
void Accounts::reuse_key(Account& account) const {
  const auto file = nlohmann::json::parse(read_file(key_file(account)), nullptr, false);
  const auto text = [&file](const char* name) {
    return file.contains(name) && file[name].is_string() ? file[name].get<std::string>() : "";
  };
  if (text("client_email") != account.email || public_key_pem(text("private_key")).empty()) {
    throw std::runtime_error(key_file(account).string() +
                             " is not a key file of this emulator; move it, or use another --dir");
  }
  save_key(account, text("private_key_id"), text("private_key"));
}

void Accounts::make_key(Account& account) const {
  save_key(account, random_text(40, "0123456789abcdef"), new_rsa_key_pem());
}

void Accounts::save_key(Account& account, const std::string& id,
                        const std::string& private_key) const {
  const nlohmann::ordered_json file{
      {"type", "service_account"},  {"project_id", account.project}, {"private_key_id", id},
      {"private_key", private_key}, {"client_email", account.email}, {"token_uri", token_uri_}};
  write_file(key_file(account), file.dump(2) + "\n", Readers::kOwner);
  account.key_id = id;
  account.public_key = public_key_pem(private_key);
}

}  // namespace notify::emulator
