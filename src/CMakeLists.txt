add_compile_options(-Wall -Wextra $<$<BOOL:${NOTIFY_WERROR}>:-Werror>)

# For the programs, which allocate some hundred times a request. A sanitizer brings its own.
if(NOT NOTIFY_SANITIZE)
  find_library(MIMALLOC mimalloc REQUIRED)
  set(allocator -Wl,--push-state,--no-as-needed ${MIMALLOC} -Wl,--pop-state)
endif()

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
