# Every build compiles the fuzzers, so that they cannot rot. The `fuzz` preset also links them.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cc)

if(NOT DELCHECK_BUILD_FUZZERS)
  add_library(delcheck_fuzzers OBJECT ${fuzzers} model_mutator.cc)
  delcheck_compile_as_test(delcheck_fuzzers)
  target_link_libraries(delcheck_fuzzers PRIVATE delcheck_test_support)
  return()
endif()

# Only what the fuzzers are about guides them.
set(coverage -fsanitize=fuzzer-no-link)
target_compile_options(delcheck_interpreter_shim PRIVATE ${coverage})
set(readers
    cli/config_file.cc workflows/setting_values.cc workflows/settings.cc
    harness/cases/case_folder.cc harness/cases/case_json.cc harness/execute/board/packet.cc
    harness/execute/micro/link.cc harness/execute/micro/play.cc harness/host/message.cc
    harness/host/symbols.cc harness/judge/oracle.cc harness/model/container.cc
    harness/model/dataset.cc harness/model/zip.cc harness/report/baseline.cc
    harness/report/bench_compare.cc harness/report/bench_report.cc harness/report/bench_text.cc
    harness/report/report_json.cc harness/schedule/journal.cc)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/)
list(APPEND readers TARGET_DIRECTORY delcheck_cli delcheck_workflows delcheck_harness)
set_property(SOURCE ${readers} APPEND PROPERTY COMPILE_OPTIONS ${coverage})
set_property(SOURCE ${readers} PROPERTY SKIP_PRECOMPILE_HEADERS ON)

add_custom_target(delcheck_fuzzers)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE delcheck::cli)
  target_compile_options(${program} PRIVATE ${coverage})
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  add_dependencies(delcheck_fuzzers ${program})
endforeach()
target_sources(model_fuzzer PRIVATE model_mutator.cc)
