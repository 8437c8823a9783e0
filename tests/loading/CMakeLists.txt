# One delegate, compiled once and linked in each of the ways that vendors link theirs.
add_library(delcheck_forms_code OBJECT forms_plugin.cc)
add_library(delcheck_old_tflite_code OBJECT own_tflite_plugin.cc)
add_library(delcheck_new_tflite_code OBJECT own_tflite_plugin.cc)
target_compile_definitions(delcheck_old_tflite_code PRIVATE DELCHECK_OPERATOR_BYTES=64)
target_compile_definitions(delcheck_new_tflite_code PRIVATE DELCHECK_OPERATOR_BYTES=120)
foreach(part forms old_tflite new_tflite)
  target_include_directories(delcheck_${part}_code PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(delcheck_${part}_code SYSTEM PRIVATE ${DELCHECK_FLATBUFFERS_INCLUDE_DIR})
endforeach()
add_library(delcheck_old_tflite SHARED $<TARGET_OBJECTS:delcheck_old_tflite_code>)

# `binding` is lazy or now. Further arguments are libraries to link.
function(delcheck_form name exported binding)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${exported}; local: *; };")
  delcheck_plugin(${name} SOURCES $<TARGET_OBJECTS:delcheck_forms_code> PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--version-script=${script},-z,${binding})
  add_dependencies(tests_loading_test ${name})
endfunction()

delcheck_form(delcheck_stable TFL_TheStableDelegate lazy)
delcheck_form(delcheck_stable_private TFL_TheStableDelegate lazy delcheck_old_tflite_code)
delcheck_form(delcheck_stable_current TFL_TheStableDelegate lazy delcheck_new_tflite_code)
delcheck_form(delcheck_opaque tflite_plugin_* lazy)
delcheck_form(delcheck_opaque_linked tflite_plugin_* lazy delcheck_old_tflite)
delcheck_form(delcheck_opaque_eager tflite_plugin_* now)
delcheck_form(delcheck_own_functions "Neg*; Old*" lazy)
delcheck_form(delcheck_own_functions_current Neg* lazy delcheck_new_tflite_code)
delcheck_form(delcheck_like_xnnpack TfLiteXNNPack* lazy)

# Two versions of a library under one name, as a machine and a vendor may each have of libstdc++.
foreach(version 1 2)
  set(runtime delcheck_runtime_${version})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/runtime_${version})
  set(versions "V1 { global: TfLite*; local: *; };")
  if(version EQUAL 2)
    set(versions "V1 {}; V2 { global: TfLite*; local: *; } V1;")
  endif()
  file(CONFIGURE OUTPUT ${folder}/versions CONTENT "${versions}")
  add_library(${runtime} SHARED $<TARGET_OBJECTS:delcheck_new_tflite_code>)
  set_target_properties(${runtime} PROPERTIES OUTPUT_NAME delcheck_runtime
                                              LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_link_options(${runtime} PRIVATE LINKER:--version-script=${folder}/versions)
  delcheck_form(delcheck_needs_runtime_${version} tflite_plugin_* lazy ${runtime})
endforeach()

# GCC links a sanitized library with the sanitizer's runtime. Clang must be told to, unless the
# program has the runtime already.
set(sanitizer -fsanitize=address)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
                  OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND sanitizer -shared-libasan -Wl,-rpath,${runtimes})
endif()
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS ${sanitizer})
check_cxx_source_compiles("int main() {}" DELCHECK_HAS_ASAN)
if(DELCHECK_HAS_ASAN)
  delcheck_plugin(delcheck_sanitized SOURCES ../end_to_end/unruly_plugin.cc
                  PRIVATE Threads::Threads)
  target_compile_options(delcheck_sanitized PRIVATE -fsanitize=address -g)
  target_link_options(delcheck_sanitized PRIVATE ${sanitizer})
  add_dependencies(tests_loading_test delcheck_sanitized)
endif()

add_dependencies(tests_loading_test delcheck)
target_link_libraries(tests_loading_test PRIVATE delcheck::c_exports)
