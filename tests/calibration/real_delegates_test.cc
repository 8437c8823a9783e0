// No false alarm: correct delegates pass a plain run, and Google's fail only where tests/baselines
// says why.
#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::IsEmpty;

class RealDelegatesTest : public CommandTest {
 protected:
  // Expects no finding at all, and that every case could be run.
  void ExpectClean(std::vector<std::string> flags, const std::string& baseline = "",
                   int may_not_run = 0) const {
    flags.insert(flags.begin(), "run");
    if (!baseline.empty()) {
      flags.insert(flags.end(), {"--baseline", SourcePath("tests/baselines/" + baseline)});
    }
    const CommandResult result = Delcheck(flags);
    ASSERT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(Rules(), IsEmpty()) << result.out;
    EXPECT_LE(Count("/summary/not_run"), may_not_run) << result.out;
    EXPECT_LT(100 * Count("/summary/unjudged"), Count("/summary/passed")) << result.out;
  }
};

TEST_F(RealDelegatesTest, TheExamplePassesEverySuite) {
  ExpectClean({"example"}, "example.txt");
  EXPECT_GE(Count("/suites/numeric/passed"), 4'000);
  EXPECT_GT(Count("/suites/pairwise/passed"), 0);
}

TEST_F(RealDelegatesTest, TheFakeWithEveryLegalHabitPassesEverySuite) {
  ExpectClean({"fake:simple", "--option", "quirk=all"});
  ExpectClean({"fake:simple", "--level", "deep", "--filter", "partitioning/while*"});
}

TEST_F(RealDelegatesTest, TheExamplePassesInTheRealRuntime) {
  SKIP_WITHOUT_LITERT();
  ExpectClean(
      {"example", "--host", "litert", "--suite", "numeric,partitioning", "--level", "quick"});
  EXPECT_GT(Count("/summary/passed"), 100);
}

TEST_F(RealDelegatesTest, GooglesXnnpackPassesOnTheShimAndBesideTheExample) {
  SKIP_WITHOUT_XNNPACK();
  // The one case in which it writes to wild addresses may hit the decoy, which counts as not run.
  ExpectClean({XnnpackLibrary(), "--with", "example"}, "xnnpack-2.19.txt", /*may_not_run=*/1);
  EXPECT_GE(Count("/suites/numeric/passed"), 3'000);
}

// Three suites do not apply to what is built into the runtime, and each says so.
constexpr int kIdleSuites = 3;

TEST_F(RealDelegatesTest, LiteRtsReferenceKernelsPass) {
  SKIP_WITHOUT_LITERT();
  // Only the optimized FULLY_CONNECTED takes block-wise weights.
  ExpectClean({"litert:reference", "--exclude", "numeric/FULLY_CONNECTED/*:blocks*"},
              "litert-reference.txt", kIdleSuites);
}

TEST_F(RealDelegatesTest, LiteRtsOptimizedKernelsPass) {
  SKIP_WITHOUT_LITERT();
  ExpectClean({"litert:optimized"}, "litert-optimized.txt", kIdleSuites);
}

TEST_F(RealDelegatesTest, LiteRtsDefaultDelegatePasses) {
  SKIP_WITHOUT_LITERT();
  ExpectClean({"litert:xnnpack"}, "litert-xnnpack.txt", kIdleSuites);
}

// LiteRT's int8 SQRT truncates, and XNNPACK declines it. Without case.json, no node is in focus.
TEST_F(RealDelegatesTest, LiteRtsDefaultDelegateIsNotBlamedForANodeThatItDeclined) {
  SKIP_WITHOUT_LITERT();
  Delcheck({"export", "--level", "quick", "--filter", "numeric/SQRT/int8/*", "--out", "saved"});
  const std::filesystem::path saved = *std::filesystem::directory_iterator(folder_ / "saved");
  std::filesystem::remove(saved / "case.json");
  Delcheck({"replay", saved.string(), "litert:optimized"});
  EXPECT_EQ(Count("/summary/failed"), 1);
  Delcheck({"replay", saved.string(), "litert:xnnpack"});
  EXPECT_EQ(Count("/summary/declined"), 1);
}

}  // namespace
}  // namespace delcheck
