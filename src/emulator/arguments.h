#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace notify::emulator {

// The named values of a control request. Each fault throws std::invalid_argument.
class Arguments {
 public:
  explicit Arguments(nlohmann::json values) : values_(std::move(values)) {
    if (!values_.is_object()) throw std::invalid_argument("the body must be a JSON object");
  }

  static Arguments parse(std::string_view text) {
    return Arguments(nlohmann::json::parse(text.empty() ? "{}" : text, nullptr, false));
  }

  std::optional<std::string> text(const std::string& name) {
    return take<std::string>(name, "text", [](const auto& value) { return value.is_string(); });
  }

  std::optional<bool> flag(const std::string& name) {
    return take<bool>(name, "true or false", [](const auto& value) { return value.is_boolean(); });
  }

  std::optional<double> fraction(const std::string& name) {
    return take<double>(name, "a number from 0 to 1", [](const auto& value) {
      return value.is_number() && value >= 0 && value <= 1;
    });
  }

  std::optional<int64_t> whole(const std::string& name, int64_t least = 0) {
    constexpr int64_t kMost = UINT32_MAX;
    return take<int64_t>(
        name, "a whole number from " + std::to_string(least) + " to " + std::to_string(kMost),
        [least](const auto& value) {
          return value.is_number_integer() && value >= least && value <= kMost;
        });
  }

  template <typename T>
  static T required(const std::string& name, std::optional<T> value) {
    if (!value) throw std::invalid_argument("\"" + name + "\" is missing");
    return *std::move(value);
  }

  void expect_no_more() const {
    if (values_.empty()) return;
    throw std::invalid_argument("unknown option \"" + values_.begin().key() + "\"");
  }

 private:
  template <typename T>
  std::optional<T> take(const std::string& name, const std::string& expected, auto is_valid) {
    const nlohmann::json value = values_[name];
    values_.erase(name);
    if (value.is_null()) return std::nullopt;
    if (!is_valid(value)) throw std::invalid_argument("\"" + name + "\" must be " + expected);
    return value.get<T>();
  }

  nlohmann::json values_;
};

}  // namespace notify::emulator
