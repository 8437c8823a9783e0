# A parent project may bring its own copy of a dependency, and two copies cannot share a program.
macro(delcheck_find target)
  if(NOT TARGET ${target})
    find_package(${ARGN})
  endif()
endmacro()

delcheck_find(absl::status absl REQUIRED)
delcheck_find(CLI11::CLI11 CLI11 REQUIRED)
delcheck_find(Eigen3::Eigen Eigen3 REQUIRED NO_MODULE)
delcheck_find(nlohmann_json::nlohmann_json nlohmann_json REQUIRED)
delcheck_find(pugixml::pugixml pugixml REQUIRED)
delcheck_find(tomlplusplus::tomlplusplus tomlplusplus REQUIRED)
delcheck_find(ZLIB::ZLIB ZLIB REQUIRED)
find_package(Threads REQUIRED)

# Only delcheck::testing needs GoogleTest, and a parent project may do without that.
if(PROJECT_IS_TOP_LEVEL OR DELCHECK_BUILD_TESTS)
  delcheck_find(GTest::gmock GTest REQUIRED CONFIG)
else()
  delcheck_find(GTest::gmock GTest QUIET CONFIG)
endif()

# The name of FlatBuffers' CMake package varies. Its static library is preferred, because a delegate
# that holds another version would bind to a shared one.
find_path(DELCHECK_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_library(DELCHECK_FLATBUFFERS_LIBRARY NAMES libflatbuffers.a flatbuffers REQUIRED)
find_program(DELCHECK_FLATC flatc REQUIRED)
# For SHA-256 alone, and static for the same reason. It also spares each worker the loading.
find_path(DELCHECK_CRYPTO_INCLUDE_DIR openssl/sha.h REQUIRED)
find_path(DELCHECK_CRYPTO_CONFIG_DIR openssl/opensslconf.h REQUIRED)
find_library(DELCHECK_CRYPTO_LIBRARY NAMES libcrypto.a crypto REQUIRED)

if(DELCHECK_BUILD_TESTS)
  find_package(benchmark REQUIRED)
endif()
