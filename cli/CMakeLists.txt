delcheck_library(cli PUBLIC delcheck::workflows delcheck::simple_delegate
                 PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
delcheck_optimize_lightly(*.cc)
# Parsing flags takes no time, and optimizing CLI11 takes a minute.
set_source_files_properties(flags.cc config_file.cc
                            PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# The program is its own worker, so it exports the C functions that a delegate may import.
add_executable(delcheck delcheck_main.cc)
add_executable(delcheck::delcheck ALIAS delcheck)
target_link_libraries(delcheck PRIVATE delcheck::cli delcheck::c_exports)
target_link_options(delcheck PRIVATE LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
# It loads the bundled delegates as plugins, so it is not complete without them.
add_dependencies(delcheck delcheck_fake_simple delcheck_fake_fp16)
