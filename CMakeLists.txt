# Compiles everything. The Makefile is the entry point: it runs this, then links and installs.
cmake_minimum_required(VERSION 3.22)

file(STRINGS notify_ext.control version_line REGEX "^default_version")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(notify_ext VERSION ${version} LANGUAGES CXX)

option(NOTIFY_TESTS "Build the unit tests" OFF)
option(NOTIFY_FUZZ "Build the fuzz targets; needs clang" OFF)
option(NOTIFY_WERROR "Treat compiler warnings in src/ as errors" OFF)
set(NOTIFY_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
set(NOTIFY_LIBRARIES "" CACHE PATH "A prefix whose libraries come before the system's")
set(PG_CONFIG pg_config CACHE STRING "The pg_config of the PostgreSQL to build for")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  # Line tables are enough for a backtrace or a profile, and compile much faster than full -g.
  add_compile_options(-O2 -g1 -fstack-protector-strong)
  if(NOT NOTIFY_SANITIZE)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
  endif()
endif()
if(NOTIFY_SANITIZE)
  add_compile_options(-O1 -fsanitize=${NOTIFY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NOTIFY_SANITIZE})
endif()
add_link_options(LINKER:-z,relro,-z,now)
if(NOTIFY_LIBRARIES)
  list(PREPEND CMAKE_PREFIX_PATH ${NOTIFY_LIBRARIES})
  # Its libraries may need its own libstdc++, which the linker does not see but the loader does.
  add_link_options(LINKER:--allow-shlib-undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

include_directories(src)
add_compile_definitions(NOTIFY_VERSION="${PROJECT_VERSION}")

add_subdirectory(src)
if(NOTIFY_TESTS)
  add_subdirectory(test/unit)
endif()
if(NOTIFY_FUZZ)
  add_subdirectory(test/fuzz)
endif()

if(NOTIFY_SANITIZE STREQUAL "thread")
  target_sources(notify-sender PRIVATE scripts/stack/thread_sanitizer.cpp)
endif()

# Lets a test move its server's clock. It is loaded before any sanitizer is ready.
add_library(shifted_clock MODULE EXCLUDE_FROM_ALL scripts/stack/shifted_clock.cpp)
target_compile_options(shifted_clock PRIVATE -fno-sanitize=all)
target_link_options(shifted_clock PRIVATE -fno-sanitize=all)

add_library(sanitizer_first MODULE EXCLUDE_FROM_ALL scripts/stack/sanitizer_first.cpp)
target_compile_options(sanitizer_first PRIVATE -fno-sanitize=all)
target_link_options(sanitizer_first PRIVATE -fno-sanitize=all LINKER:-z,initfirst)

# PGXS links the extension, against the very libraries whose headers were compiled here.
pkg_check_modules(EXTENSION REQUIRED rdkafka icu-uc icu-i18n libxxhash)
list(JOIN EXTENSION_LINK_LIBRARIES " " extension_link_flags)
if(NOTIFY_SANITIZE)
  string(APPEND extension_link_flags " -fsanitize=${NOTIFY_SANITIZE}")
endif()
configure_file(scripts/pgxs.mk.in pgxs.mk @ONLY)
configure_file(notify_ext.control notify_ext.control COPYONLY)
