delcheck_tests_here()
add_dependencies(tests_models_test delcheck)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME layers COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/check_layers.py)
add_test(NAME scripts_check_layers_test
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/check_layers_test.py)

delcheck_plugin(delcheck_tracing SOURCES fidelity/tracing_plugin.cc PRIVATE absl::strings)
add_dependencies(tests_fidelity_test delcheck_tracing)
target_link_libraries(tests_fidelity_test PRIVATE ${CMAKE_DL_LIBS})
