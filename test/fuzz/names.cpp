// Trimming and folding take any bytes, keep text valid, and have nothing left to do a second time.
#include "core/names.h"

#include "core/keys.h"
#include "fuzz.h"

void notify::fuzz::run(std::string_view input) {
  const std::string_view trimmed = core::trim(input);  // settings need not be UTF-8
  core::may_be_iana_zone(input);
  if (!is_text(input)) return;
  require(is_text(trimmed) && core::trim(trimmed) == trimmed);
  const std::string folded = core::fold(input);
  require(is_text(folded) && core::fold(folded) == folded);
  require(core::fold(" " + std::string{input} + "\r\n") == folded);
  const std::string id = core::canonical_user_id(input);
  require(id.size() == input.size() && core::canonical_user_id(id) == id);
  require(core::collapse_key_for(core::Platform::kIos, input).size() <= 64);
  require(core::collapse_key_for(core::Platform::kWeb, input).size() <= 32);
}
