pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc icu-i18n)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(notify_core STATIC ${sources})
target_link_libraries(notify_core PUBLIC nlohmann_json::nlohmann_json
                                  PRIVATE PkgConfig::ICU PkgConfig::XXHASH)
