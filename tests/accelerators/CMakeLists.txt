# One accelerator, exported in each of the two ways that LiteRT looks for.
delcheck_calls_across_types(accelerator_plugin.cc)
function(delcheck_accelerator name exported)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${exported}; local: *; };")
  delcheck_plugin(${name} SOURCES accelerator_plugin.cc PRIVATE delcheck::simple_delegate)
  target_link_options(${name} PRIVATE LINKER:--version-script=${script},-z,lazy)
  add_dependencies(tests_accelerators_test ${name})
endfunction()

delcheck_accelerator(delcheck_accelerator LiteRtAcceleratorImpl)
delcheck_accelerator(delcheck_registering_accelerator LiteRtRegisterGpuAccelerator)
add_dependencies(tests_accelerators_test delcheck delcheck_fake_simple delcheck_fake_fp16)
