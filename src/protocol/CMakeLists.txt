find_path(MSGPACK_INCLUDE msgpack.hpp REQUIRED)

add_library(notify_protocol STATIC codec.cpp)
target_include_directories(notify_protocol SYSTEM PRIVATE ${MSGPACK_INCLUDE})
target_compile_definitions(notify_protocol PRIVATE MSGPACK_NO_BOOST)
