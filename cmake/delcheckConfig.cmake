# find_package(delcheck) gives the program delcheck::delcheck, the headers delcheck::abi,
# delcheck_add_tests and delcheck_add_pair_tests, and looks for no other package.
#
# COMPONENTS testing adds delcheck::testing and the libraries under it.

include("${CMAKE_CURRENT_LIST_DIR}/delcheck-program.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/DelcheckTests.cmake")

# One that is already there is used, since two copies cannot share a program.
macro(_delcheck_need target package)
  if(NOT TARGET ${target})
    find_package(${package} QUIET ${ARGN})
  endif()
  if(NOT TARGET ${target})
    set(delcheck_testing_FOUND FALSE)
    string(APPEND delcheck_NOT_FOUND_MESSAGE "The component testing needs ${package}. ")
  endif()
endmacro()

if("testing" IN_LIST delcheck_FIND_COMPONENTS)
  set(delcheck_testing_FOUND TRUE)
  _delcheck_need(absl::status absl CONFIG)
  _delcheck_need(GTest::gmock GTest CONFIG)
  _delcheck_need(pugixml::pugixml pugixml CONFIG)
  _delcheck_need(Threads::Threads Threads)
  _delcheck_need(ZLIB::ZLIB ZLIB)
  if(delcheck_testing_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/delcheck-libraries.cmake")
  endif()
endif()

foreach(_delcheck_component IN LISTS delcheck_FIND_COMPONENTS)
  if(delcheck_FIND_REQUIRED_${_delcheck_component} AND NOT delcheck_${_delcheck_component}_FOUND)
    set(delcheck_FOUND FALSE)
    string(APPEND delcheck_NOT_FOUND_MESSAGE "The component ${_delcheck_component} is missing. ")
  endif()
endforeach()
