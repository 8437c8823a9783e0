delcheck_tests_here()
add_subdirectory(accelerators)
add_subdirectory(fuzz)
add_subdirectory(loading)
add_dependencies(tests_models_test delcheck)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME layers COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/check_layers.py)
add_test(NAME scripts_check_layers_test
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/check_layers_test.py)
add_test(NAME type_names
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/check_type_names.py)
add_test(NAME scripts_check_type_names_test
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/check_type_names_test.py)

delcheck_plugin(delcheck_tracing SOURCES fidelity/tracing_plugin.cc PRIVATE absl::strings)
delcheck_plugin(delcheck_survey SOURCES fidelity/survey_plugin.cc
                PRIVATE delcheck::interpreter_shim)
add_dependencies(tests_fidelity_test delcheck_survey delcheck_tracing)
target_link_libraries(tests_fidelity_test PRIVATE ${CMAKE_DL_LIBS})

delcheck_plugin(delcheck_unruly SOURCES end_to_end/unruly_plugin.cc PRIVATE Threads::Threads)
delcheck_plugin(delcheck_empty SOURCES end_to_end/empty_plugin.cc)
add_dependencies(tests_end_to_end_test delcheck delcheck_example delcheck_unruly delcheck_empty)
delcheck_plugin(delcheck_packed SOURCES end_to_end/packed_plugin.cc
                PRIVATE delcheck::interpreter_shim)
add_executable(packing_compiler end_to_end/packing_compiler_main.cc)
set_target_properties(packing_compiler PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(packing_compiler PRIVATE delcheck::interpreter_shim)
add_dependencies(tests_end_to_end_test delcheck_packed packing_compiler)
add_dependencies(tests_calibration_test delcheck delcheck_example delcheck_fake_simple
                 delcheck_fake_fp16)

add_executable(test_firmware micro/firmware_main.cc)
set_target_properties(test_firmware PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(test_firmware PRIVATE delcheck::interpreter_shim)
add_dependencies(tests_micro_test delcheck test_firmware)

delcheck_plugin(delcheck_moody SOURCES user_models/moody_plugin.cc PRIVATE delcheck::simple_delegate)
delcheck_plugin(delcheck_norm SOURCES user_models/norm_plugin.cc PRIVATE delcheck::interpreter_shim)
add_dependencies(tests_user_models_test delcheck delcheck_moody delcheck_norm)

add_test(NAME rules_doc COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/write_rules_doc.py
                                --check $<TARGET_FILE:delcheck>)
add_dependencies(tests_reduction_test delcheck)
add_dependencies(tests_reports_test delcheck delcheck_example delcheck_unruly)
target_link_libraries(tests_reports_test PRIVATE pugixml::pugixml)
delcheck_plugin(delcheck_instrumented SOURCES end_to_end/unruly_plugin.cc PRIVATE Threads::Threads)
# Clang would leave the sanitizer's runtime to the program.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(instruments --coverage -fsanitize=signed-integer-overflow)
  target_compile_options(delcheck_instrumented PRIVATE ${instruments})
  target_link_options(delcheck_instrumented PRIVATE ${instruments})
endif()
add_dependencies(tests_verdicts_test delcheck delcheck_unruly delcheck_empty delcheck_instrumented)
add_dependencies(tests_detection_test delcheck delcheck_unruly)

foreach(transport ssh adb)
  add_test(NAME boards_${transport}_test
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/boards/boards_test.py
                   ${PROJECT_BINARY_DIR} ${transport})
  set_tests_properties(boards_${transport}_test PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

set(skip_without_runtime [[test -n "$DELCHECK_LITERT_PYTHON" || exit 77]])
add_test(NAME examples_real_runtime_test
         COMMAND sh -c "${skip_without_runtime} && exec \"$DELCHECK_LITERT_PYTHON\" \"$@\"" sh
                 ${PROJECT_SOURCE_DIR}/examples/real_runtime_test.py $<TARGET_FILE:delcheck_example>)
set_tests_properties(examples_real_runtime_test PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(front_ends)

delcheck_plugin(delcheck_slowed SOURCES sign_off/slowed_plugin.cc PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(tests_sign_off_test delcheck delcheck_example delcheck_slowed)
