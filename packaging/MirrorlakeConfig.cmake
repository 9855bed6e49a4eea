# Defines Mirrorlake::Lake, for find_package(Mirrorlake).
if(TARGET Mirrorlake::Lake)
  return()
endif()
cmake_path(SET _mirrorlake NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../../")
file(GLOB _mirrorlake_libraries "${_mirrorlake}lib/mirrorlake/lib*.so*")
list(FILTER _mirrorlake_libraries INCLUDE REGEX "/lib(duckdb|icui18n|mimalloc|sodium|SQLiteCpp|sqlite3|z)\\.so[.0-9]*$")

add_library(Mirrorlake::Lake STATIC IMPORTED)
set_target_properties(Mirrorlake::Lake PROPERTIES
  IMPORTED_LOCATION "${_mirrorlake}lib/mirrorlake/libmirrorlake.a"
  INTERFACE_COMPILE_FEATURES cxx_std_23
  INTERFACE_INCLUDE_DIRECTORIES "${_mirrorlake}include"
  INTERFACE_LINK_LIBRARIES "${_mirrorlake_libraries};${CMAKE_DL_LIBS}")
unset(_mirrorlake)
unset(_mirrorlake_libraries)
