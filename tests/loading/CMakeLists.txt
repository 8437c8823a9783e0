# One delegate, compiled once and linked in each of the ways that vendors link theirs.
foreach(part forms old_tflite)
  add_library(delcheck_${part}_code OBJECT ${part}_plugin.cc)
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
delcheck_form(delcheck_opaque tflite_plugin_* lazy)
delcheck_form(delcheck_opaque_linked tflite_plugin_* lazy delcheck_old_tflite)
delcheck_form(delcheck_opaque_eager tflite_plugin_* now)
delcheck_form(delcheck_own_functions "Neg*; Old*" lazy)

add_dependencies(tests_loading_test delcheck)
target_link_libraries(tests_loading_test PRIVATE delcheck::c_exports)
