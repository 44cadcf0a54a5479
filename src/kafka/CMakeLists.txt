pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0.2)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(notify_kafka STATIC ${sources})
target_link_libraries(notify_kafka PUBLIC PkgConfig::RDKAFKA Threads::Threads)
