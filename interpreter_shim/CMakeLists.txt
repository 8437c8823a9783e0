delcheck_library(interpreter_shim
  PUBLIC absl::status absl::statusor absl::strings absl::str_format
  PRIVATE Eigen3::Eigen)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/model/tflite_schema.fbs)
add_custom_command(OUTPUT ${generated}/tflite_schema_generated.h
                   COMMAND ${DELCHECK_FLATC} --cpp --scoped-enums -o ${generated} ${schema}
                   DEPENDS ${schema})
target_sources(delcheck_interpreter_shim PRIVATE ${generated}/tflite_schema_generated.h)
target_include_directories(delcheck_interpreter_shim SYSTEM
                           PRIVATE ${generated} ${DELCHECK_FLATBUFFERS_INCLUDE_DIR})
