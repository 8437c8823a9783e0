# How a folder becomes targets. A source's name says what it is:
#
#   *_test.cc, *_test_util.cc   the folder's test program, <path_to_folder>_test
#   *_benchmark.cc              a benchmark program of the same name
#   *_plugin.cc, *_main.cc      a plugin or a program, which its CMakeLists.txt declares
#   any other *.cc              the library delcheck::<top folder>

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A delegate must never bind to one of our symbols by accident.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The program finds its plugins in ../lib/delcheck, here as in an installation.
set(output_root ${PROJECT_BINARY_DIR})
if(CMAKE_CONFIGURATION_TYPES)
  string(APPEND output_root /$<CONFIG>)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${output_root}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${output_root}/lib/delcheck)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
                    $<$<BOOL:${DELCHECK_WERROR}>:-Werror>)
# Fused multiply-adds would make seeded data differ between machines.
add_compile_options(-ffp-contract=off)
# Whichever TFLite is installed, or is on a parent project's include path, must not change our code.
add_compile_definitions(DELCHECK_OWN_ABI)

# Declares delcheck::<name> from the current folder, and the tests and benchmarks in it.
function(delcheck_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "EXCLUDE" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "_(test|test_util|benchmark|plugin|main)\\.cc$")
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${ARG_EXCLUDE}")
  endif()
  add_library(delcheck_${name} STATIC ${sources})
  add_library(delcheck::${name} ALIAS delcheck_${name})
  target_compile_features(delcheck_${name} PUBLIC cxx_std_17)
  target_include_directories(delcheck_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # These are only headers, so an installed library does not need them.
  list(TRANSFORM ARG_PRIVATE REPLACE "^(nlohmann_json|Eigen3)::.+" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(delcheck_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  # The shim has flags of its own, and so cannot share the header.
  if(name MATCHES "^(base|interpreter_shim)$")
    delcheck_precompile_headers(delcheck_${name})
  elseif(DELCHECK_FAST_BUILD)
    target_precompile_headers(delcheck_${name} REUSE_FROM delcheck_base)
  endif()
  delcheck_tests_here()
endfunction()

# Declares a plugin, built as lib/delcheck/lib<name>.so. It may import nothing from its host.
function(delcheck_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;PRIVATE")
  add_library(${name} MODULE ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARG_PRIVATE})
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
endfunction()

# One test program for each folder at or below the current one that has tests.
function(delcheck_tests_here)
  if(NOT DELCHECK_BUILD_TESTS)
    return()
  endif()
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *_test.cc *_test_util.cc)
  foreach(source IN LISTS tests)
    cmake_path(GET source PARENT_PATH folder)
    string(REPLACE "/" "_" program "${folder}_test")
    if(NOT TARGET ${program})
      add_executable(${program})
      set_target_properties(${program} PROPERTIES
                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
      delcheck_compile_as_test(${program})
      target_link_libraries(${program} PRIVATE delcheck_test_support)
      add_test(NAME ${program} COMMAND ${program} --gtest_brief=1)
    endif()
    target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/${source})
  endforeach()

  file(GLOB_RECURSE benchmarks CONFIGURE_DEPENDS *_benchmark.cc)
  foreach(source IN LISTS benchmarks)
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    set_target_properties(${program} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
    target_link_libraries(${program} PRIVATE delcheck::graphs benchmark::benchmark)
  endforeach()
endfunction()

# For a source that calls C functions whose structs it knows only by size, as the C ABI allows.
function(delcheck_calls_across_types source)
  set_property(SOURCE ${source} APPEND PROPERTY
               COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endfunction()
