delcheck_library(harness
  PUBLIC delcheck::graphs
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
          ${CMAKE_DL_LIBS})

set(script ${PROJECT_SOURCE_DIR}/scripts/litert_worker.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} litert_worker)
configure_file(execute/litert_script.cc.in litert_script.cc @ONLY)
target_sources(delcheck_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/litert_script.cc)

if(TARGET watcher_benchmark)
  target_link_libraries(watcher_benchmark PRIVATE delcheck::harness)
endif()

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/host/stable_settings.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
file(READ ${schema} schema_text)
file(CONFIGURE OUTPUT generated/stable_settings_schema.inc CONTENT "R\"(@schema_text@)\"" @ONLY)
set(script ${PROJECT_SOURCE_DIR}/scripts/micro_worker.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} script_text)
file(CONFIGURE OUTPUT generated/micro_worker.inc CONTENT "R\"python(@script_text@)python\"" @ONLY)
target_include_directories(delcheck_harness SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
                                                           ${DELCHECK_FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(delcheck_harness PRIVATE ${DELCHECK_FLATBUFFERS_LIBRARY})

delcheck_calls_across_types(host/delegate_library.cc)
