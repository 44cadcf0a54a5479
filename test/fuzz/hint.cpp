// A Kafka message is an id only if it is that id's digits and nothing else.
#include "kafka/hint.h"

#include "fuzz.h"

void notify::fuzz::run(std::string_view input) {
  if (const auto id = kafka::parse_hint(input)) {
    require(*id > 0);
    require(input.substr(input.find_first_not_of('0')) == kafka::hint_value(*id));
  }
}
