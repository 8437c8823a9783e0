delcheck_library(interpreter_shim
  PUBLIC absl::status absl::statusor absl::strings absl::str_format
  PRIVATE Eigen3::Eigen)
target_include_directories(delcheck_interpreter_shim SYSTEM
                           PRIVATE ${DELCHECK_FLATBUFFERS_INCLUDE_DIR})
