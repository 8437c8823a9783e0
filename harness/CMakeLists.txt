delcheck_library(harness
  PUBLIC delcheck::graphs
  PRIVATE absl::flat_hash_set nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
          ZLIB::ZLIB ${CMAKE_DL_LIBS})

delcheck_optimize_lightly(
  cases/case_folder.cc execute/board/*.cc execute/compiled_case.cc execute/micro/*.cc
  execute/model_compiler.cc judge/calibration.cc model/*.cc reduce/*.cc report/*.cc triage/*.cc)

foreach(module ${DELCHECK_LITERT_MODULES} micro_worker)
  set(script ${PROJECT_SOURCE_DIR}/scripts/${module}.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(READ ${script} source)
  string(APPEND python_modules "\"${module}\", R\"python(${source})python\", ")
endforeach()
configure_file(execute/litert_script.cc.in litert_script.cc @ONLY)
target_sources(delcheck_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/litert_script.cc)

if(TARGET watcher_benchmark)
  target_link_libraries(watcher_benchmark PRIVATE delcheck::harness)
endif()

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/host/stable_settings.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
file(READ ${schema} schema_text)
file(CONFIGURE OUTPUT generated/stable_settings_schema.inc CONTENT "R\"(@schema_text@)\"" @ONLY)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/model/litertlm.fbs)
add_custom_command(OUTPUT generated/litertlm_generated.h
  COMMAND ${DELCHECK_FLATC} --cpp --scoped-enums -o generated ${schema}
  DEPENDS ${schema})
add_custom_target(delcheck_container_schema DEPENDS generated/litertlm_generated.h)
add_dependencies(delcheck_harness delcheck_container_schema)
set(script ${PROJECT_SOURCE_DIR}/scripts/board_launcher.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} script_text)
file(CONFIGURE OUTPUT generated/board_launcher.inc CONTENT "R\"sh(@script_text@)sh\"" @ONLY)
target_include_directories(delcheck_harness SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
                                                           ${DELCHECK_FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(delcheck_harness PRIVATE ${DELCHECK_FLATBUFFERS_LIBRARY}
                                               ${DELCHECK_CRYPTO_LIBRARY})
target_include_directories(delcheck_harness SYSTEM PRIVATE ${DELCHECK_CRYPTO_INCLUDE_DIR}
                                                           ${DELCHECK_CRYPTO_CONFIG_DIR})

foreach(source accelerator buffer_context delegate_library litert_api)
  delcheck_calls_across_types(host/${source}.cc)
endforeach()
