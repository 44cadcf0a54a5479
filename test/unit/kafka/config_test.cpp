#include "kafka/config.h"

#include <gmock/gmock.h>
#include <librdkafka/rdkafka.h>

namespace notify::kafka {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

auto refusal(std::string_view text) {
  try {
    parse_properties(text, "k.conf");
  } catch (const Error& error) {
    return std::string{error.what()};
  }
  return std::string{"accepted"};
}

TEST(Properties, FileAsSavedOnWindowsReadsLikeACleanOne) {
  EXPECT_EQ(parse_properties("\xEF\xBB\xBF# login\r\n\r\n SASL.Mechanism = plain \r\n"
                             "sasl.password=a=b#c",
                             "k.conf"),
            (Properties{{"sasl.mechanism", "PLAIN"}, {"sasl.password", "a=b#c"}}));
}

TEST(Properties, ErrorsNameTheLineAndNeverTheValue) {
  for (const char* line : {"hunter2", "hunter2=", "security.protocol=hunter2",
                           "sasl.pasword=hunter2", "sasl.jaas.config=hunter2"}) {
    EXPECT_THAT(refusal(std::string{"#\r\n"} + line),
                AllOf(HasSubstr("k.conf, line 2"), Not(HasSubstr("hunter2"))));
  }
}

TEST(Properties, Utf16IsNamed) {
  EXPECT_THAT(refusal({"\xFF\xFEk\0=\0", 6}), HasSubstr("UTF-16"));
}

TEST(Properties, UnreadableFileIsNamed) {
  EXPECT_THAT([] { read_properties("/nonexistent/k.conf"); },
              testing::ThrowsMessage<Error>(HasSubstr("/nonexistent/k.conf: No such file")));
}

TEST(Properties, ScramWarnsOnlyWhereItIsBroken) {
  EXPECT_EQ(version_warning({{"sasl.mechanism", "PLAIN"}}), "");
  EXPECT_EQ(version_warning({{"sasl.mechanisms", "SCRAM-SHA-256"}}).empty(),
            rd_kafka_version() >= 0x02060100);
}

}  // namespace
}  // namespace notify::kafka
