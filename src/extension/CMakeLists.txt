set(PG_CONFIG pg_config CACHE STRING "The pg_config of the server to build for")
execute_process(COMMAND ${PG_CONFIG} --includedir-server OUTPUT_VARIABLE server_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(notify_extension STATIC ${sources})
target_include_directories(notify_extension SYSTEM PRIVATE ${server_headers})
# Postgres's inline functions rely on both.
target_compile_options(notify_extension PRIVATE -fwrapv -fno-strict-aliasing)
target_link_libraries(notify_extension PRIVATE notify_core notify_protocol notify_kafka)
