find_package(fmt 9 REQUIRED)
pkg_check_modules(ICU_UC REQUIRED IMPORTED_TARGET icu-uc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(notify_top STATIC ${sources})
# Of the sender, it uses only the connection to PostgreSQL.
target_link_libraries(notify_top PRIVATE notify_sender fmt::fmt PkgConfig::ICU_UC)

add_executable(notify-top main.cpp)
target_link_libraries(notify-top notify_top)
target_link_options(notify-top PRIVATE LINKER:--as-needed)
