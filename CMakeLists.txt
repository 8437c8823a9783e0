cmake_minimum_required(VERSION 3.22)
project(delcheck LANGUAGES CXX
        DESCRIPTION "Conformance harness for TensorFlow Lite / LiteRT delegates")
# Given to project(), it would also become the version of a parent project that has none.
set(PROJECT_VERSION 0.2.0)

option(DELCHECK_BUILD_TESTS "Build delcheck's own tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(DELCHECK_BUILD_EXAMPLE "Bundle the example delegate, which needs XNNPACK"
       ${PROJECT_IS_TOP_LEVEL})
option(DELCHECK_BUILD_FUZZERS "Link the fuzzers; the `fuzz` preset has the flags that they need" OFF)
option(DELCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(DELCHECK_FAST_BUILD "Use precompiled headers, and ccache and mold if installed" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(DELCHECK_BUILD_TESTS AND NOT DELCHECK_BUILD_EXAMPLE)
  message(FATAL_ERROR "DELCHECK_BUILD_TESTS needs DELCHECK_BUILD_EXAMPLE.")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
endif()
include(cmake/DelcheckTests.cmake)
include(cmake/Dependencies.cmake)
include(cmake/FastBuild.cmake)
include(cmake/Targets.cmake)

if(DELCHECK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/support)
endif()

# Each folder may use only those before it; scripts/check_layers.py holds the sources to that.
# The Python in scripts/ that drives the real runtime. Each imports only from those before it.
set(DELCHECK_LITERT_MODULES worker_channel step_cost execution_plan litert_api litert_worker
                            compiled_model_worker)

add_subdirectory(base)
add_subdirectory(interpreter_shim)
add_subdirectory(graphs)
add_subdirectory(simple_delegate)
add_subdirectory(fp16_delegate)
add_subdirectory(harness)
add_subdirectory(suites)
add_subdirectory(workflows)
if(TARGET GTest::gmock)
  add_subdirectory(testing)
endif()
add_subdirectory(cli)

if(DELCHECK_BUILD_EXAMPLE)
  set(EXAMPLE_BUILD_TESTS ${DELCHECK_BUILD_TESTS})
  add_subdirectory(examples)
  add_dependencies(delcheck delcheck_example)
endif()

if(DELCHECK_BUILD_TESTS)
  add_subdirectory(tests)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
