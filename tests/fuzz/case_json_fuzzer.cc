// A case.json, read from a folder whose other files are sound.
#include <filesystem>
#include <string>

#include "harness/cases/case_folder.h"
#include "tests/fuzz/fuzzer.h"

namespace delcheck {
namespace {

std::string SoundFolder() {
  Case test_case = SmallestCase();
  test_case.input_sets.push_back(test_case.input_sets.front());
  const std::string folder = std::filesystem::path(AsFile("case.json", nullptr, 0)).parent_path();
  Insist(SaveCase(test_case, folder).ok(), "the temporary folder can be written");
  return folder;
}

}  // namespace
}  // namespace delcheck

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string folder = delcheck::SoundFolder();
  delcheck::AsFile("case.json", data, size);
  const auto loaded = delcheck::LoadCase(folder);
  delcheck::Insist(!loaded.ok() || !loaded->steps.empty(), "a case that loads has steps");
  return 0;
}
