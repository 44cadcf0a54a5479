# Each folder here tests the library of the same name, and becomes the program unit_<folder>.
find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM entries CMakeLists.txt)
foreach(part ${entries})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${part}/*.cpp)
  add_executable(unit_${part} ${sources})
  target_compile_options(unit_${part} PRIVATE -O0)
  target_link_libraries(unit_${part} notify_${part} GTest::gtest_main GTest::gmock ${RAPIDCHECK})
endforeach()
