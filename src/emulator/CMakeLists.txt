# On the system's libraries in every build, so that only the client's side differs between builds.
list(REMOVE_ITEM CMAKE_PREFIX_PATH "${NOTIFY_LIBRARIES}")

pkg_check_modules(EMULATOR_NET REQUIRED IMPORTED_TARGET libevent libevent_openssl libnghttp2 openssl)
find_package(simdjson REQUIRED)
find_package(cpp-jwt REQUIRED)
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(notify_emulator STATIC ${sources})
target_link_libraries(notify_emulator PUBLIC PkgConfig::EMULATOR_NET
                      PRIVATE simdjson::simdjson cpp-jwt::cpp-jwt nlohmann_json::nlohmann_json)

add_executable(notify-fcm-emulator main.cpp)
target_link_libraries(notify-fcm-emulator PRIVATE ${allocator} notify_emulator CLI11::CLI11)
