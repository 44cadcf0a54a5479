// A title or body in ICU MessageFormat.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace notify::core {

// The name under which a digest's size is given to its text.
inline constexpr std::string_view kCountVariable = "count";

using Variables = std::map<std::string, std::string, std::less<>>;

// Names the variable, and never holds its value.
class RenderError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class TextTemplate {
 public:
  // `locale` chooses the plural rules and number formats; the default locale has English ones.
  // Throws UsageError, which calls the text `what`.
  TextTemplate(std::string_view pattern, std::string_view locale, const std::string& what);
  TextTemplate(TextTemplate&&) noexcept;
  ~TextTemplate();

  // Every variable that the text names must be given, even in a branch that is not taken. A value
  // is read as a number only where the text counts or formats it. Throws RenderError.
  [[nodiscard]] std::string render(const Variables& variables) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

// For a digest's plain text, in which nothing else is special.
std::string with_count(std::string text, std::int32_t count);

}  // namespace notify::core
