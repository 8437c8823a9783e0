delcheck_library(workflows PUBLIC delcheck::suites
                 PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

delcheck_optimize_lightly(*.cc)

if(TARGET check_benchmark)
  target_link_libraries(check_benchmark PRIVATE delcheck::workflows delcheck::c_exports)
endif()

set_source_files_properties(provenance.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS DELCHECK_VERSION="${PROJECT_VERSION}")

# reproduce.py carries the Python workers' modules, so that it is one file.
foreach(module ${DELCHECK_LITERT_MODULES} reproduce)
  set(script ${PROJECT_SOURCE_DIR}/scripts/${module}.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(READ ${script} source)
  if(NOT module STREQUAL reproduce)
    string(APPEND carried "MODULES[\"${module}\"] = r'''${source}'''\n\n")
  endif()
endforeach()
string(REPLACE "# The build puts them here.\n" "${carried}" source "${source}")
file(CONFIGURE OUTPUT generated/reproduce.inc CONTENT "R\"python(@source@)python\"" @ONLY)
target_include_directories(delcheck_workflows SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
