// LiteRT's GPU accelerator and Intel's NPU libraries fail only where tests/baselines says why.
#include <cstdlib>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

std::string Baseline(const std::string& name) { return SourcePath("tests/baselines/" + name); }

class GpuTest : public CommandTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_LITERT();
    const char* driver = std::getenv("DELCHECK_VULKAN_DRIVER");
    if (driver == nullptr) GTEST_SKIP() << "DELCHECK_VULKAN_DRIVER is not set";
    setenv("VK_DRIVER_FILES", driver, /*overwrite=*/1);
    setenv("GALLIVM_PERF", "nopt", /*overwrite=*/1);  // lavapipe then compiles twice as fast.
  }

  CommandResult Check(std::vector<std::string> flags) const {
    flags.insert(flags.begin(),
                 {"run", "litert:gpu", "--level", "quick", "--allow", "shader-math"});
    return Delcheck(flags);
  }
};

TEST_F(GpuTest, FailsOnlyAsKnown) {
  const CommandResult result = Check({"--baseline", Baseline("litert-gpu.txt")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_GT(Count("/summary/passed"), 2'000);
}

TEST_F(GpuTest, FailsOnlyAsKnownInFp16) {
  const CommandResult result = Check({"--precision", "fp16", "--allow", "truncation", "--suite",
                                      "numeric", "--baseline", Baseline("litert-gpu.txt")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_GT(Count("/summary/passed"), 400);
}

TEST_F(GpuTest, TheRealRuntimeConfirmsAFinding) {
  EXPECT_EQ(Check({"--filter", "numeric/CUMSUM/float32/*", "--confirm-on", "litert"}).status, 1);
  EXPECT_EQ(Field("/findings/0/shows_on_second_host"), "true");
}

TEST_F(GpuTest, AMissingDriverIsRefusedWithWhatToInstall) {
  setenv("VK_DRIVER_FILES", (folder_ / "none.json").c_str(), /*overwrite=*/1);
  for (const char* host : {"shim", "litert"})
    EXPECT_TRUE(Refused(Check({"--host", host}), "mesa-lavapipe"));
}

class NpuTest : public CommandTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_LITERT();
    const CommandResult found =
        RunProgram({LiteRtPython(), "-c",
                    "from importlib.util import find_spec as f; f('openvino').name;"
                    "print(f('ai_edge_litert').submodule_search_locations[0], end='')"});
    if (found.status != 0) GTEST_SKIP() << "DELCHECK_LITERT_PYTHON has no openvino";
    // Otherwise its kernels, their defects and their precision depend on the processor.
    for (const char* name : {"OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA"})
      setenv(name, "AVX2", /*overwrite=*/1);
    intel_ = found.out + "/vendors/intel_openvino";
  }

  CommandResult Check(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"run", "litert:npu", "--level", "quick"});
    return Delcheck(flags);
  }

  std::string intel_;
};

TEST_F(NpuTest, FailsOnlyAsKnown) {
  const CommandResult result = Check({"--baseline", Baseline("litert-npu.txt")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_GT(Count("/summary/passed"), 1'000);
}

TEST_F(NpuTest, NeitherADeclineNorAFailedCompilationIsAPass) {
  Check({"--filter", "numeric/LOCAL_RESPONSE_NORMALIZATION/*"});
  EXPECT_GT(Count("/summary/declined"), 0);
  EXPECT_EQ(Count("/summary/declined"), Count("/summary/cases"));

  Check({"--filter", "numeric/CUMSUM/float32/in=33*"});
  EXPECT_EQ(Field("/findings/0/rule"), "claim.failed-after-claim");
  EXPECT_THAT(Field("/findings/0/log"), HasSubstr("Exception in compilation"));
}

TEST_F(NpuTest, AVendorsLibrariesGoByPath) {
  const std::string compiler =
      "compiler=" + intel_ + "/compiler/libLiteRtCompilerPlugin_IntelOpenvino.so";
  const auto with = [&](const std::string& dispatch) {
    return Check({"--filter", "numeric/ADD/float32/*", "--option", compiler, "--option",
                  "dispatch=" + dispatch});
  };
  EXPECT_EQ(with(intel_ + "/dispatch").status, 0);
  EXPECT_TRUE(Refused(with(PluginPath("delcheck_fake_simple")), "LiteRtDispatchQueryInterface"));
  EXPECT_TRUE(Refused(with("/no/such.so"), "/no/such.so"));
  EXPECT_TRUE(Refused(Check({"--option", compiler}), "dispatch=PATH"));
}

}  // namespace
}  // namespace delcheck
