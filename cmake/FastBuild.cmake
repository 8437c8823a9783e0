# What DELCHECK_FAST_BUILD turns on: precompiled headers, and ccache and mold where they are
# installed. Precompiled headers hide a missing #include; the lint preset has none, and finds it.

if(DELCHECK_FAST_BUILD)
  find_program(DELCHECK_CCACHE ccache)
  if(DELCHECK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Without these settings ccache passes over every file that uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
        CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${DELCHECK_CCACHE})
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
                        "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()

  # No file of ours needs GCC to stop and collect its garbage.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>)

  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold DELCHECK_HAS_MOLD)
  if(DELCHECK_HAS_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Precompiles the headers that nearly every file reads, and any that are named.
function(delcheck_precompile_headers target)
  if(DELCHECK_FAST_BUILD)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric>
      <optional> <set> <string> <variant> <vector> <absl/algorithm/container.h>
      <absl/status/statusor.h>
      <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
      <absl/strings/str_split.h> ${ARGN})
  endif()
endfunction()

# For sources that a run spends little time in, which compile in two thirds of the time so.
function(delcheck_optimize_lightly)
  if(DELCHECK_FAST_BUILD AND CMAKE_BUILD_TYPE STREQUAL Release)
    file(GLOB_RECURSE sources ${ARGN})
    list(FILTER sources EXCLUDE REGEX "_test(_util)?\\.cc$")
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
  endif()
endfunction()

# Gives a test program the flags, and the one precompiled header, that all of them share.
function(delcheck_compile_as_test target)
  # Optimizing GoogleTest's templates takes far longer than the tests run.
  target_compile_options(${target} PRIVATE -O0)
  if(NOT DELCHECK_FAST_BUILD)
    return()
  endif()
  # Otherwise programs get -fPIE and libraries -fPIC, and they cannot share a precompiled header.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  if(target STREQUAL delcheck_test_support)
    delcheck_precompile_headers(${target} <gmock/gmock.h> <gtest/gtest.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM delcheck_test_support)
  endif()
endfunction()
