find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)

# Only the headers and the schema compiler are used, and their CMake package's name varies.
find_path(DELCHECK_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(DELCHECK_FLATC flatc REQUIRED)

if(DELCHECK_BUILD_TESTS)
  find_package(benchmark REQUIRED)
endif()
