#include "tests/support/environment.h"

#include <cstdlib>
#include <filesystem>

namespace delcheck {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string BuildPath(const std::string& relative) { return DELCHECK_BUILD_DIR "/" + relative; }
std::string SourcePath(const std::string& relative) { return DELCHECK_SOURCE_DIR "/" + relative; }

std::string SharedDir() { return Variable("DELCHECK_SHARED_DIR"); }
std::string LiteRtPython() { return Variable("DELCHECK_LITERT_PYTHON"); }
std::string XnnpackLibrary() { return Variable("DELCHECK_XNNPACK_LIBRARY"); }

ScratchDir::ScratchDir() : path_(::testing::TempDir() + "delcheck-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) ADD_FAILURE() << "cannot create " << path_;
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace delcheck
