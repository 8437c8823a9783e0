# What every test program links.
add_library(delcheck_test_support STATIC command.cc environment.cc)
target_link_libraries(delcheck_test_support
                      PUBLIC delcheck::testing nlohmann_json::nlohmann_json GTest::gmock_main)

# On the file alone: a precompiled header serves only files that define all that its target does.
set_property(SOURCE environment.cc PROPERTY COMPILE_DEFINITIONS
             DELCHECK_BUILD_DIR="${PROJECT_BINARY_DIR}" DELCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

delcheck_compile_as_test(delcheck_test_support)
