# delcheck inside another project, through FetchContent or add_subdirectory. All of this holds for
# our folders alone.

# Only what the parent's targets and tests use is built.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)

# The parent's habits that would rename our plugins, merge our sources or lint them.
set(CMAKE_DEBUG_POSTFIX "")
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_CXX_CLANG_TIDY "")

# Unoptimized, the reference kernels would slow down every test of a delegate's debug build.
add_compile_options($<$<OR:$<CONFIG:>,$<CONFIG:Debug>>:-O2>)
