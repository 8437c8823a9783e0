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

delcheck_tests_here()
if(TARGET examples_test)
  add_dependencies(examples_test delcheck_example)
endif()
