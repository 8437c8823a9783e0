delcheck_library(graphs PUBLIC delcheck::interpreter_shim)
# For model/vectorize.h.
set_source_files_properties(tensor_data.cc PROPERTIES COMPILE_OPTIONS
                            "-fopenmp-simd;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>"
                            SKIP_PRECOMPILE_HEADERS ON)
