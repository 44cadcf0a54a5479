find_package(CURL 7.84 REQUIRED)
find_package(spdlog REQUIRED)
find_library(PROMETHEUS prometheus-cpp-core REQUIRED)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET libssl libcrypto)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(notify_sender STATIC ${sources})
target_link_libraries(notify_sender
  PUBLIC notify_core notify_kafka notify_protocol CURL::libcurl PkgConfig::OPENSSL
  PRIVATE spdlog::spdlog PkgConfig::LIBPQ PkgConfig::HTTPLIB ${PROMETHEUS})

add_executable(notify-sender main.cpp)
target_link_libraries(notify-sender ${allocator} notify_sender)
