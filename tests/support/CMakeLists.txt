# What every test program links.
add_library(delcheck_test_support STATIC environment.cc)
target_link_libraries(delcheck_test_support
                      PUBLIC delcheck::testing nlohmann_json::nlohmann_json GTest::gmock_main)

target_compile_definitions(delcheck_test_support PRIVATE DELCHECK_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                         DELCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

delcheck_compile_as_test(delcheck_test_support)
