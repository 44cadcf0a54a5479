// What a stored message says to its user: its own text, or its template's in the user's language.
#pragma once

#include <map>

#include "core/text_template.h"
#include "extension/queue/content.h"

namespace notify::queue {

// The stored name. Throws undefined_object if no locale has the template.
std::string template_named(Store& store, std::string_view name);

// Reads each template once, so keep it for one transaction.
class Composer {
 public:
  explicit Composer(Store& store) : store_(store) {}

  Content compose(const Message& message, const std::string& locale,
                  optional<std::int32_t> digest_count);

 private:
  struct Texts {
    core::TextTemplate title;
    core::TextTemplate body;
  };

  const optional<Texts>& texts(const std::string& name, const std::string& locale);

  Store& store_;
  std::map<std::pair<std::string, std::string>, optional<Texts>> texts_;
};

}  // namespace notify::queue
