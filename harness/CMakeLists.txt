delcheck_library(harness
  PUBLIC delcheck::fp16_delegate
  PRIVATE absl::symbolize nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
          ${CMAKE_DL_LIBS})

set(script ${PROJECT_SOURCE_DIR}/scripts/litert_worker.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} litert_worker)
configure_file(worker/litert_script.cc.in litert_script.cc @ONLY)
target_sources(delcheck_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/litert_script.cc)

if(TARGET watcher_benchmark)
  target_link_libraries(watcher_benchmark PRIVATE delcheck::harness)
endif()
