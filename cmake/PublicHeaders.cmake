# The headers that are installed, and that keep working in later releases. All others may move.
# scripts/check_install.sh compiles each of them alone.

macro(delcheck_public folder)
  foreach(name ${ARGN})
    install(FILES ${folder}/${name}.h DESTINATION ${headers_dir}/${folder})
  endforeach()
endmacro()

delcheck_public(base buffer bytes)
delcheck_public(fp16_delegate fp16_delegate fp16_graph_partition_helper)
delcheck_public(graphs level)
delcheck_public(harness/cases rules)
delcheck_public(interpreter_shim/abi builtin_ops builtin_params context host_context int_array
                layout_pin opaque plugin tensor tensor_parts tflite_headers)
delcheck_public(interpreter_shim arena_interpreter interpreter)
delcheck_public(interpreter_shim/kernels arithmetic)
delcheck_public(interpreter_shim/memory lifetimes model_allocation plan_check recording_allocator
                shared_objects strategies)
delcheck_public(interpreter_shim/model array control_edges model npy options shape tflite_file)
delcheck_public(interpreter_shim/runtime allocator observer runtime_options)
delcheck_public(micro_runner protocol runner tflite_micro)
delcheck_public(simple_delegate device_buffers fake_config fake_options graph_partition_helper
                simple_delegate)
delcheck_public(testing conv_goldens delegate_suites delegation_fixtures delegation_matchers
                kernel_cases kernel_runner kernel_tensors mock_delegate plan_matchers)
