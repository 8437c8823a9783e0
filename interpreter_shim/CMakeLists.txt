delcheck_library(interpreter_shim
  EXCLUDE "/abi/exports/"
  PUBLIC delcheck::base)
# For model/vectorize.h. None of these changes a result. Clang would warn of each loop that stays
# scalar, as those that call std::exp do.
target_compile_options(delcheck_interpreter_shim PRIVATE
  -fopenmp-simd -fno-trapping-math -fno-math-errno $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/model/tflite_schema.fbs)
add_custom_command(OUTPUT ${generated}/tflite_schema_generated.h
                   COMMAND ${DELCHECK_FLATC} --cpp --scoped-enums -o ${generated} ${schema}
                   DEPENDS ${schema})
add_custom_target(delcheck_schema DEPENDS ${generated}/tflite_schema_generated.h)
add_dependencies(delcheck_interpreter_shim delcheck_schema)
target_include_directories(delcheck_interpreter_shim SYSTEM
                           PRIVATE ${generated} ${DELCHECK_FLATBUFFERS_INCLUDE_DIR})

# It reads no number from text, and so needs only the headers of FlatBuffers.
set_property(SOURCE model/flex_map.cc APPEND PROPERTY
  COMPILE_DEFINITIONS FLATBUFFERS_LOCALE_INDEPENDENT=0)

# The headers in abi/, for a delegate that is written without TFLite's own.
add_library(delcheck_abi INTERFACE)
add_library(delcheck::abi ALIAS delcheck_abi)
target_compile_features(delcheck_abi INTERFACE cxx_std_17)
target_compile_definitions(delcheck_abi INTERFACE DELCHECK_OWN_ABI)
target_include_directories(delcheck_abi INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

# The C functions that delegates import. A program that links this exports them, and nothing else.
add_library(delcheck_c_exports OBJECT abi/exports/c_exports.cc abi/exports/opaque_exports.cc
            abi/exports/promise_exports.cc)
add_library(delcheck::c_exports ALIAS delcheck_c_exports)
target_include_directories(delcheck_c_exports PRIVATE ${PROJECT_SOURCE_DIR})
target_link_options(delcheck_c_exports INTERFACE
                    LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/abi/exports/symbols.list)
if(DELCHECK_BUILD_TESTS)
  target_link_libraries(interpreter_shim_kernels_linear_test PRIVATE Eigen3::Eigen)
  target_link_libraries(interpreter_shim_model_test PRIVATE Eigen3::Eigen)
  target_link_libraries(interpreter_shim_abi_exports_test PRIVATE delcheck::c_exports ${CMAKE_DL_LIBS})
endif()

delcheck_calls_across_types(abi/exports/c_exports_test.cc)
