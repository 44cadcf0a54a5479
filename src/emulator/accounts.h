// One service account for each project, kept in key files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace notify::emulator {

struct Account {
  std::string project;
  std::string email;
  std::string key_id{};
  std::string public_key{};
};

class Accounts {
 public:
  // Keeps the keys that are in `dir` already, and points their files at `token_uri`.
  Accounts(std::filesystem::path dir, const std::vector<std::string>& projects,
           std::string token_uri);

  const Account& first() const { return accounts_.front(); }
  const Account* by_project(std::string_view project) const;
  const Account* by_email(std::string_view email) const;
  const std::string& token_uri() const { return token_uri_; }
  std::filesystem::path key_file(const Account& account) const;

  // Throws std::invalid_argument for an unknown project.
  void rotate_key(std::string_view project);

 private:
  void reuse_key(Account& account) const;
  void make_key(Account& account) const;
  void save_key(Account& account, const std::string& id, const std::string& private_key) const;

  std::filesystem::path dir_;
  std::string token_uri_;
  std::vector<Account> accounts_;
};

}  // namespace notify::emulator
