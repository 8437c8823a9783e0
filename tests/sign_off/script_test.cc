// reproduce.py, `export --script` and `show`.
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

class ScriptTest : public CommandTest {
 protected:
  // Leaves the first finding's folder in another place, as a bug report would.
  void Find(Words flags) {
    flags.insert(flags.begin(), {"run", "--jobs", "1"});
    const CommandResult run = Delcheck(flags);
    ASSERT_EQ(run.status, 1) << run.out << run.err;
    fs::remove_all(folder_ / "sent");
    fs::rename(folder_ / "delcheck-out/" + Field("/findings/0/reproducer"), folder_ / "sent");
  }

  void FindFault(const std::string& fault, const std::string& cases, Words flags = {}) {
    flags.insert(flags.end(), {"fake:simple", "--option", "fault=" + fault, "--filter", cases});
    Find(flags);
  }

  testing::AssertionResult Gives(int status, const std::string& words, Words flags = {}) const {
    flags.insert(flags.begin(), {LiteRtPython(), "-I", folder_ / "sent/reproduce.py"});
    const CommandResult result = RunProgram(flags, "/");
    if (result.status == status && result.out.find(words) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << result.status << ": " << result.out << result.err;
  }
};

struct RealDefect {
  const char* name;
  const char* back_end;
  const char* cases;
  const char* symptom;
};

// From tests/baselines.
constexpr RealDefect kRealDefects[] = {
    {"SqrtTruncates", "litert:optimized", "numeric/SQRT/int8/in=1x5x7x3,*", "exact result"},
    {"DivShiftsTooFar", "litert:optimized", "numeric/DIV/int8/a=7x7:given*", "exact result"},
    {"EllipsisTakesAnAxis", "litert:optimized",
     "numeric/STRIDED_SLICE/float32/in=4x5,begin=0_1_0,*ellipsis_mask=1", "should be float32"},
    {"LessIgnoresScales", "litert:optimized", "numeric/LESS/int16/a=7x7:given*", "exact result"},
    {"SoftmaxAborts", "litert:reference", "numeric/SOFTMAX/int8/in=2x600:given,*", "died"},
    {"LstmLosesItsOutput", "litert:reference", "numeric/LSTM/float32/in=1x11,*", "exact result"},
    {"ClaimsRankEight", "litert:xnnpack", "numeric/SOFTMAX/float32/in=2x1x2x1x2x1x2x3", "failed"},
    {"ClaimsAConstantOutput", "litert:xnnpack", "numeric/DEQUANTIZE/int8/in=*:const*", "failed"},
    {"CumsumIgnoresOptions", "litert:gpu", "numeric/CUMSUM/float32/in=7,axis=0*exclusive=*",
     "exact result"},
    {"ConvolutionAborts", "litert:gpu",
     "numeric/CONV_2D/float32/in=1x8x1x1,w=8x2x3x1:const,bias=8,*", "died"},
    {"RuntimeBiasIsWrong", "litert:npu", "numeric/FULLY_CONNECTED/int8/in=1x2x3x2x100,*",
     "exact result"},
};

class RealDefectTest : public ScriptTest, public testing::WithParamInterface<RealDefect> {};

TEST_P(RealDefectTest, ShowsInTheRealRuntimeAndNotWithACorrectDelegate) {
  SKIP_WITHOUT_LITERT();
  Words flags = {GetParam().back_end, "--filter", GetParam().cases};
  if (flags.front() == "litert:gpu") {
    const char* driver = std::getenv("DELCHECK_VULKAN_DRIVER");
    if (driver == nullptr) GTEST_SKIP() << "DELCHECK_VULKAN_DRIVER is not set";
    setenv("VK_DRIVER_FILES", driver, /*overwrite=*/1);
    flags.insert(flags.end(), {"--allow", "shader-math"});
  }
  ASSERT_NO_FATAL_FAILURE(Find(flags));
  EXPECT_TRUE(Gives(1, GetParam().symptom));
  EXPECT_TRUE(Gives(0, "FIXED", {PluginPath("delcheck_fake_simple")}));
}

INSTANTIATE_TEST_SUITE_P(, RealDefectTest, testing::ValuesIn(kRealDefects),
                         [](const auto& info) { return info.param.name; });

TEST_F(ScriptTest, TakesAnotherDelegateAndOptions) {
  SKIP_WITHOUT_LITERT();
  FindFault("uploads-input-once", "lifecycle/rerun/float32/ADD");
  EXPECT_TRUE(Gives(1, "in step 3"));
  EXPECT_TRUE(Gives(1, "in step 3", {"fake:simple", "--option", "fault=uploads-input-once"}));
  EXPECT_TRUE(Gives(0, "within its legal interval", {"example"}));
  EXPECT_TRUE(Gives(0, "declines", {"--option", "ops=MUL"}));
  EXPECT_TRUE(Gives(2, "cannot run here", {"missing.so"}));
  EXPECT_TRUE(Gives(2, "KEY=VALUE", {"--option", "x"}));
  fs::remove_all(folder_ / "sent/legal");
  EXPECT_TRUE(Gives(2, "legal"));
}

TEST_F(ScriptTest, ShowsAHang) {
  SKIP_WITHOUT_LITERT();
  FindFault("hangs-on-scalar", "numeric/FLOOR/float32/in=scalar*", {"--timeout", "1"});
  EXPECT_TRUE(Gives(1, "hangs"));
  EXPECT_TRUE(Gives(0, "FIXED", {"fake:simple", "--timeout", "600"}));
}

TEST_F(ScriptTest, NeverCallsFixedWhatOnlyTheShimCanShow) {
  SKIP_WITHOUT_LITERT();
  FindFault("input-as-scratch", "numeric/ADD/float32/*", {"--level", "quick"});
  EXPECT_TRUE(Gives(2, "only the shim"));
  FindFault("keeps-input-addresses", "lifecycle/swap-buffers/float32/ADD");
  EXPECT_TRUE(Gives(2, "only the shim"));
}

TEST_F(ScriptTest, HoldsNoCredential) {
  constexpr char kSecret[] = "hunter2hunter2";
  FindFault("uploads-input-once", "lifecycle/rerun/float32/ADD",
            {"--option", "cache_dir={tmp}/a;token=" + std::string(kSecret)});
  for (const auto& entry : fs::recursive_directory_iterator(folder_ / "sent")) {
    if (entry.is_directory()) continue;
    EXPECT_THAT(ReadText(entry.path()), Not(HasSubstr(kSecret))) << entry.path();
  }
  EXPECT_THAT(Delcheck({"show", "sent"}).out, HasSubstr("token=***"));
  SKIP_WITHOUT_LITERT();
  EXPECT_TRUE(Gives(2, "--option cache_dir=VALUE"));
  EXPECT_TRUE(Gives(1, "in step 3", {"--option", "cache_dir={tmp}"}));
}

TEST_F(ScriptTest, IsAddedToAnExport) {
  ASSERT_EQ(Delcheck({"export", "--script", "--filter", "lifecycle/rerun/float32/ADD"}).status, 0);
  fs::rename(fs::directory_iterator(folder_ / "delcheck-out")->path(), folder_ / "sent");
  EXPECT_EQ(Delcheck({"replay", "sent", "example"}).status, 0);
  SKIP_WITHOUT_LITERT();
  EXPECT_TRUE(Gives(2, "name a delegate"));
  EXPECT_TRUE(Gives(0, "within its legal interval", {"litert:xnnpack"}));
  EXPECT_TRUE(Gives(1, "exact result", {"fake:simple", "--option", "fault=uploads-input-once"}));
}

TEST_F(ScriptTest, ShowPrintsTheFindingTheGraphAndTheValues) {
  FindFault("one-dilation", "numeric/DEPTHWISE_CONV_2D/int8/*", {"--level", "quick"});
  const CommandResult shown = Delcheck({"show", "sent"});
  EXPECT_EQ(shown.status, 0);
  EXPECT_THAT(shown.out, AllOf(HasSubstr("Rule: numeric.wrong-value\n"),
                               HasSubstr("Delegate: fake:simple --option fault=one-dilation\n"),
                               HasSubstr("Steps: apply; allocate; invoke\n"),
                               HasSubstr("= DEPTHWISE_CONV_2D(t0, t1"), HasSubstr(" dilation_"),
                               HasSubstr(", zero point "), HasSubstr("expected output 0")));
  EXPECT_EQ(Delcheck({"show", "sent/model.tflite"}).out, shown.out);
  Write("sent/finding.json", "[");
  EXPECT_TRUE(Refused(Delcheck({"show", "sent"}), "finding.json"));
  EXPECT_TRUE(Refused(Delcheck({"show", "nowhere"}), "nowhere"));
}

TEST_F(ScriptTest, ShowOpensAReproducerOfTheFirstRelease) {
  const CommandResult shown =
      Delcheck({"show", SourcePath("tests/reports/released/format_1/reproducer"), "--all"});
  EXPECT_EQ(shown.status, 0);
  EXPECT_THAT(shown.out, AllOf(HasSubstr("Input set 1"), Not(HasSubstr(" more)"))));
}

}  // namespace
}  // namespace delcheck
