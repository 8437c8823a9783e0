# What every test program links.
add_library(delcheck_test_support STATIC support/environment.cc)
target_link_libraries(delcheck_test_support
                      PUBLIC delcheck::testing nlohmann_json::nlohmann_json GTest::gmock_main)

target_compile_definitions(delcheck_test_support PRIVATE DELCHECK_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                         DELCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

delcheck_compile_as_test(delcheck_test_support)

delcheck_tests_here()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME layers COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/check_layers.py)
add_test(NAME scripts_check_layers_test
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/check_layers_test.py)
