add_compile_options(-Wall -Wextra $<$<BOOL:${NOTIFY_WERROR}>:-Werror>)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
