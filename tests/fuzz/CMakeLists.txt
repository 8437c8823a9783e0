# Every build compiles the fuzzers, so that they cannot rot. The `fuzz` preset also links them.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cc)

if(NOT DELCHECK_BUILD_FUZZERS)
  add_library(delcheck_fuzzers OBJECT ${fuzzers} model_mutator.cc)
  delcheck_compile_as_test(delcheck_fuzzers)
  target_link_libraries(delcheck_fuzzers PRIVATE delcheck_test_support)
  return()
endif()

# The readers alone, since instrumenting all of the harness would triple the build.
set(readers
    cases/case.cc cases/case_folder.cc cases/case_json.cc cases/case_result.cc cases/rules.cc
    cases/secrets.cc
    judge/oracle.cc model/container.cc model/zip.cc report/baseline.cc report/report.cc report/report_json.cc)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/harness/)
add_library(delcheck_readers STATIC ${readers})
target_link_libraries(delcheck_readers PUBLIC delcheck::interpreter_shim
                                       PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(delcheck_readers delcheck_container_schema)
target_include_directories(delcheck_readers SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/harness/generated)

add_custom_target(delcheck_fuzzers)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE delcheck_readers)
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  add_dependencies(delcheck_fuzzers ${program})
endforeach()
target_sources(model_fuzzer PRIVATE model_mutator.cc)
