# What `make install` takes from the build. bundle.py adds the rest.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(MirrorlakeConfigVersion.cmake COMPATIBILITY SameMinorVersion)

set(API_LAYERS base iceberg catalog algebra rewrite layout sql advisor spark engine lake)
list(TRANSFORM API_LAYERS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE API_OBJECTS)
add_library(library STATIC EXCLUDE_FROM_ALL ${API_OBJECTS})
set_target_properties(library PROPERTIES OUTPUT_NAME mirrorlake LINKER_LANGUAGE CXX)

install(TARGETS mirrorlake mirrorlake-server DESTINATION bin)
install(TARGETS library mirrorlake-spark DESTINATION lib/mirrorlake)
# The compiler has added its own folder.
install(CODE [[
  foreach(file bin/mirrorlake bin/mirrorlake-server)
    file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${file}" NEW_RPATH "$ORIGIN/../lib/mirrorlake")
  endforeach()
  file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/mirrorlake/libmirrorlake-spark.so" NEW_RPATH "$ORIGIN")
]])
install(FILES packaging/MirrorlakeConfig.cmake ${CMAKE_BINARY_DIR}/MirrorlakeConfigVersion.cmake
        DESTINATION lib/cmake/Mirrorlake)
install(DIRECTORY ${CMAKE_BINARY_DIR}/share/mirrorlake/console docs DESTINATION share/mirrorlake)
install(FILES LICENSE README.md DESTINATION share/mirrorlake)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME mirrorlake)

if(MIRRORLAKE_LINT)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${CMAKE_BINARY_DIR}/generated/mirrorlake SYMBOLIC)
  add_executable(embed examples/embed/embed.cpp)
  target_include_directories(embed SYSTEM PRIVATE ${CMAKE_BINARY_DIR}/generated)
  target_link_libraries(embed PRIVATE lake)
endif()
