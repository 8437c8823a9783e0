# A delegate's own project, which uses delcheck for its tests. Copy this folder to start yours.
cmake_minimum_required(VERSION 3.22)
project(example_delegate LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

option(EXAMPLE_BUILD_TESTS "Build the tests" ON)
set(EXAMPLE_LEVEL quick CACHE STRING "How many cases the tests run: quick, standard or deep")

# delcheck is already there when this folder is built as a part of it.
if(PROJECT_IS_TOP_LEVEL)
  set(DELCHECK_GIT_URL "" CACHE STRING "Build delcheck from here instead of using an installed one")
  set(DELCHECK_GIT_TAG main CACHE STRING "A branch, tag or commit of that repository")
  if(DELCHECK_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(delcheck GIT_REPOSITORY ${DELCHECK_GIT_URL} GIT_TAG ${DELCHECK_GIT_TAG})
    FetchContent_MakeAvailable(delcheck)
  else()
    find_package(delcheck 0.1 REQUIRED COMPONENTS testing)
  endif()
endif()

find_path(XNNPACK_INCLUDE_DIR xnnpack.h)
find_library(XNNPACK_LIBRARY XNNPACK)
find_library(PTHREADPOOL_LIBRARY pthreadpool)
if(NOT (XNNPACK_INCLUDE_DIR AND XNNPACK_LIBRARY AND PTHREADPOOL_LIBRARY))
  message(FATAL_ERROR "The example delegate needs libxnnpack-dev and libpthreadpool-dev.")
endif()

add_library(delcheck_example_code OBJECT
            claim.cc delegate_plugin.cc operators.cc partition_kernel.cc program.cc)
target_include_directories(delcheck_example_code SYSTEM PRIVATE ${XNNPACK_INCLUDE_DIR})
# delcheck::abi is only headers, which stand in for TFLite's.
target_link_libraries(delcheck_example_code
                      PUBLIC delcheck::abi PRIVATE ${XNNPACK_LIBRARY} ${PTHREADPOOL_LIBRARY})

add_library(delcheck_example MODULE)
target_link_libraries(delcheck_example PRIVATE delcheck_example_code)
# Clang leaves a sanitizer's functions for the program to define.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_link_options(delcheck_example PRIVATE LINKER:--no-undefined)
endif()

if(NOT EXAMPLE_BUILD_TESTS)
  return()
endif()
enable_testing()

# The plugin, as it ships: alone, and beside another delegate.
delcheck_add_tests(delcheck_example NAME plugin OPTIONS threads=1 LEVEL ${EXAMPLE_LEVEL})
delcheck_add_pair_tests(plugin fake:simple LEVEL ${EXAMPLE_LEVEL})

# The same delegate, linked into a GoogleTest program.
find_package(GTest REQUIRED CONFIG)
include(GoogleTest)
add_executable(example_linked_in_test linked_in_test.cc)
target_compile_definitions(example_linked_in_test PRIVATE EXAMPLE_LEVEL="${EXAMPLE_LEVEL}")
target_link_libraries(example_linked_in_test
                      PRIVATE delcheck_example_code delcheck::testing GTest::gtest_main)
gtest_discover_tests(example_linked_in_test NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
