cmake_minimum_required(VERSION 4.4)
project(mirrorlake VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
# Installed, our libraries are in a folder of their own, where they hide none of the system's.
set(CMAKE_BUILD_RPATH $ORIGIN/../lib/mirrorlake)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)
# mold cannot read the script by which GCC 16 links libatomic, which we do not need.
add_link_options(-fuse-ld=mold -fno-link-libatomic -Wl,--as-needed)

find_package(ArrowFlightSql REQUIRED)
find_package(GTest REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n)
find_package(OpenSSL REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(indicators REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)

set(DUCKDB_HEADERS src/include extension/parquet/include extension/core_functions/include extension/icu/include
                   extension/json/include extension/jemalloc/include third_party/parquet third_party/thrift
                   third_party/fmt/include third_party/fastpforlib third_party/mbedtls/include
                   third_party/utf8proc/include)
list(TRANSFORM DUCKDB_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/.deps/duckdb/)
add_library(duckdb INTERFACE)
target_include_directories(duckdb SYSTEM INTERFACE ${DUCKDB_HEADERS})
target_link_libraries(duckdb INTERFACE ${DUCKDB_LIBRARY})
# The layout of DuckDB's classes depends on this, and the library was built with it.
target_compile_definitions(duckdb INTERFACE NDEBUG)

# The compiler and clang-tidy spend most of their time in libraries' headers, so they read each folder as one file.
# clang-tidy's analyzer looks into the included sources only if that file has "UnifiedSource" in its name.
option(MIRRORLAKE_BY_FOLDER "Quicker for a whole build, and slower after a change to one file" ON)
function(compile_by_folder target)
  if(NOT MIRRORLAKE_BY_FOLDER)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  if(NOT MIRRORLAKE_LINT)
    # GCC takes the included sources for headers.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
endfunction()

# One library for each folder of src/. It sees only its own headers and those of the layers that it names, so an
# include against the architecture does not compile.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  set(view ${CMAKE_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PUBLIC ${LAYER_PUBLIC} PRIVATE ${LAYER_PRIVATE})
  compile_by_folder(${name})
endfunction()

add_layer(base PUBLIC nlohmann_json::nlohmann_json PRIVATE ${CMAKE_DL_LIBS})
add_layer(iceberg PUBLIC base PRIVATE ZLIB::ZLIB)
add_layer(catalog PUBLIC iceberg PRIVATE SQLiteCpp ${SODIUM_LIBRARY})
add_layer(algebra PUBLIC base)
add_layer(rewrite PUBLIC algebra)
add_layer(layout PUBLIC algebra iceberg)
set_source_files_properties(src/layout/augmentation.cpp src/layout/cut_chooser.cpp PROPERTIES COMPILE_OPTIONS -O3
                            SKIP_PRECOMPILE_HEADERS ON)
add_layer(sql PUBLIC catalog)
add_layer(advisor PUBLIC rewrite sql)
add_layer(spark PUBLIC layout)
add_layer(engine PUBLIC advisor catalog rewrite spark sql PRIVATE layout duckdb ICU::i18n)
set_source_files_properties(src/engine/scan/codes.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
add_layer(lake PUBLIC catalog PRIVATE engine sql mimalloc)
add_layer(cli PUBLIC lake PRIVATE sql indicators::indicators ${EDIT_LIBRARY})
target_compile_definitions(cli PRIVATE MIRRORLAKE_VERSION="${PROJECT_VERSION}")

add_executable(mirrorlake src/main.cpp)
target_link_libraries(mirrorlake PRIVATE cli mimalloc)

# The messages are generated now, so that the linter finds their header without a build.
set(WIRE ${CMAKE_BINARY_DIR}/generated/spark_connect)
set(PROTO ${PROJECT_SOURCE_DIR}/src/spark_connect/spark_connect.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROTO})
if(${PROTO} IS_NEWER_THAN ${WIRE}.pb.cc)
  find_program(PROTOC protoc REQUIRED)
  find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/generated)
  execute_process(COMMAND ${PROTOC} --proto_path=${PROJECT_SOURCE_DIR}/src/spark_connect --cpp_out=. --grpc_out=.
                          --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${PROTO}
                  WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/generated COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(spark_wire OBJECT ${WIRE}.pb.cc ${WIRE}.grpc.pb.cc)
set_target_properties(spark_wire PROPERTIES EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
target_compile_options(spark_wire PRIVATE -w PUBLIC -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
target_include_directories(spark_wire SYSTEM PUBLIC ${CMAKE_BINARY_DIR}/generated)
# As Abseil was built. Without it, its headers call functions that the library lacks.
target_compile_definitions(spark_wire PUBLIC NDEBUG)
target_link_libraries(spark_wire PUBLIC gRPC::grpc++ protobuf::libprotobuf)
add_library(mirrorlake-spark MODULE src/spark_connect/client.cpp)
set_target_properties(mirrorlake-spark PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/mirrorlake)
target_include_directories(mirrorlake-spark PRIVATE ${CMAKE_BINARY_DIR}/layers/base ${CMAKE_BINARY_DIR}/layers/spark)
target_link_libraries(mirrorlake-spark PRIVATE spark_wire)
add_dependencies(mirrorlake mirrorlake-spark)

add_layer(server PUBLIC lake PRIVATE sql ArrowFlightSql::arrow_flight_sql_shared OpenSSL::SSL gRPC::grpc++
                                    ${SODIUM_LIBRARY})
target_compile_definitions(server PRIVATE MIRRORLAKE_VERSION="${PROJECT_VERSION}")
add_executable(mirrorlake-server src/server_main.cpp)
target_link_libraries(mirrorlake-server PRIVATE server mimalloc)

include(packaging/install.cmake)

file(GLOB unit_test_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
add_executable(unit_tests ${unit_test_sources})
target_link_libraries(unit_tests PRIVATE base iceberg catalog algebra rewrite layout sql advisor lake GTest::gtest_main)
compile_by_folder(unit_tests)

if(MIRRORLAKE_LINT)
  target_compile_options(engine PRIVATE -include ${PROJECT_SOURCE_DIR}/src/engine/common/for_clang.h)
else()
  # Most files would otherwise spend more time in these than in their own code.
  target_precompile_headers(engine PRIVATE src/base/format_once.h src/engine/common/duck.h)
  target_precompile_headers(base PRIVATE <algorithm> <chrono> <condition_variable> <filesystem> <format> <functional>
                            <map> <memory> <nlohmann/json.hpp> <ranges> <set> <thread> <variant> src/base/format_once.h)
  foreach(target iceberg catalog algebra rewrite layout sql advisor spark lake cli server unit_tests)
    target_precompile_headers(${target} REUSE_FROM base)
  endforeach()
endif()

# Preloaded by the tests that fail the shell's system calls.
add_library(faults MODULE tests/faults/faults.cpp)
set_target_properties(faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
# And this by those that need days to pass.
add_library(clock MODULE tests/faults/clock.cpp)
set_target_properties(clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
