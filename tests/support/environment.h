// Where tests find built files, and the optional things that not every machine has.
#pragma once

#include <string>

#include "gtest/gtest.h"

namespace delcheck {

// A path below the build folder, such as "bin/delcheck", or below the checkout.
std::string BuildPath(const std::string& relative);
std::string SourcePath(const std::string& relative);

// Each is empty where its environment variable is not set.
std::string SharedDir();       // DELCHECK_SHARED_DIR: holds models/ and minimalloc/.
std::string LiteRtPython();    // DELCHECK_LITERT_PYTHON: a Python that has ai-edge-litert.
std::string XnnpackLibrary();  // DELCHECK_XNNPACK_LIBRARY: exports Google's XNNPACK delegate.

// A new empty folder, which is removed with its contents.
class ScratchDir {
 public:
  ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace delcheck

#define SKIP_WITHOUT_SHARED_DIR() \
  if (::delcheck::SharedDir().empty()) GTEST_SKIP() << "DELCHECK_SHARED_DIR is not set"
#define SKIP_WITHOUT_LITERT() \
  if (::delcheck::LiteRtPython().empty()) GTEST_SKIP() << "DELCHECK_LITERT_PYTHON is not set"
#define SKIP_WITHOUT_XNNPACK() \
  if (::delcheck::XnnpackLibrary().empty()) GTEST_SKIP() << "DELCHECK_XNNPACK_LIBRARY is not set"
