// What the categories, pauses and stops say about a row, read once a transaction.
#pragma once

#include <unordered_map>

#include "core/types.h"
#include "extension/queue/rows.h"

namespace notify::queue {

// The rows of one category and campaign. They queue together, so a paused one is never read.
struct Stream {
  std::int32_t category_id = 0;
  std::string campaign;  // empty: none
  auto operator<=>(const Stream&) const = default;
};

inline Stream stream_of(const Work& work) {
  return {work.category_id, work.campaign};
}

core::Consent parse_consent(std::string_view name);

// Throws undefined_object for a name that no category has.
Category category_named(Store& store, std::string_view name);

class Routing {
 public:
  explicit Routing(Store& store) : store_(store) {}

  const Category& category(std::int32_t id);
  // The category whose on/off setting and consent apply.
  const Category& switch_of(const Category& category);

  // Whether the tables hold a restored dump, or part of one, that nobody has yet resumed.
  bool is_restored();
  // False if it is restored, or has no category yet and so may be about to be.
  bool is_live();

  core::Lane lane(const Stream& stream);
  bool is_paused(const Stream& stream);
  bool is_stopped(const Work& work);

 private:
  enum class Origin : std::uint8_t { kEmpty, kOwn, kRestored };
  Origin origin();

  Store& store_;
  std::unordered_map<std::int32_t, Category> categories_;
  optional<Origin> origin_;
  optional<std::vector<Pause>> pauses_;
  optional<std::vector<Stop>> stops_;
};

}  // namespace notify::queue
