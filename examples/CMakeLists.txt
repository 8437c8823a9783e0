# The example delegate. It needs XNNPACK and the headers in interpreter_shim/abi, and nothing else.
find_path(DELCHECK_XNNPACK_INCLUDE_DIR xnnpack.h)
find_library(DELCHECK_XNNPACK XNNPACK)
find_library(DELCHECK_PTHREADPOOL pthreadpool)
if(NOT (DELCHECK_XNNPACK_INCLUDE_DIR AND DELCHECK_XNNPACK AND DELCHECK_PTHREADPOOL))
  message(FATAL_ERROR "The example delegate needs libxnnpack-dev and libpthreadpool-dev.")
endif()

delcheck_plugin(delcheck_example
  SOURCES claim.cc delegate_plugin.cc operators.cc partition_kernel.cc program.cc
  PRIVATE ${DELCHECK_XNNPACK} ${DELCHECK_PTHREADPOOL})
target_include_directories(delcheck_example SYSTEM PRIVATE ${DELCHECK_XNNPACK_INCLUDE_DIR})
target_link_options(delcheck_example PRIVATE LINKER:--no-undefined)

if(DELCHECK_BUILD_TESTS)
  set(skip_without_runtime [[test -n "$DELCHECK_LITERT_PYTHON" || exit 77]])
  add_test(NAME examples_real_runtime_test
           COMMAND sh -c "${skip_without_runtime} && exec \"$DELCHECK_LITERT_PYTHON\" \"$@\"" sh
                   ${CMAKE_CURRENT_SOURCE_DIR}/real_runtime_test.py $<TARGET_FILE:delcheck_example>)
  set_tests_properties(examples_real_runtime_test PROPERTIES SKIP_RETURN_CODE 77)
endif()
