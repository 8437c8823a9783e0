// A case.json, read from a folder whose other files are sound.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "harness/cases/case_folder.h"
#include "tests/fuzz/fuzzer.h"

namespace delcheck {
namespace {

class CaseFolder {
 public:
  CaseFolder() {
    const Array input = MakeArray(kTfLiteFloat32, {}, {1});
    Case test_case;
    test_case.model.graphs = {
        {"", {Tensor(), Tensor()}, {{kTfLiteBuiltinNeg, {0}, {1}}}, {0}, {1}}};
    test_case.input_sets = {{input}, {input}};
    Insist(SaveCase(test_case, path_).ok(), "the temporary folder can be written");
  }
  ~CaseFolder() { std::filesystem::remove_all(path_); }

  absl::StatusOr<Case> LoadWith(const std::string& script) const {
    std::ofstream(path_ / "case.json", std::ios::binary) << script;
    return LoadCase(path_);
  }

 private:
  const std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("delcheck-fuzz-" + std::to_string(getpid()));
};

}  // namespace
}  // namespace delcheck

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const delcheck::CaseFolder folder;
  const auto loaded = folder.LoadWith({data, data + size});
  delcheck::Insist(!loaded.ok() || !loaded->steps.empty(), "a case that loads has steps");
  return 0;
}
