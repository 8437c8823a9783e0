// Every suite in the real runtime, as far as its Python interface goes.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class LiteRtHostTest : public CommandTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_LITERT(); }

  CommandResult Check(const std::string& delegate, std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"run", delegate, "--host", "litert", "--level", "quick"});
    return Delcheck(flags);
  }

  CommandResult CheckFake(const std::string& filter, std::vector<std::string> flags = {}) const {
    flags.insert(flags.end(), {"--op", "CONV_2D", "--filter", filter, "--jobs", "1"});
    return Check("fake:simple", flags);
  }
};

TEST_F(LiteRtHostTest, CorrectDelegatesPassTheGraphSuitesAndWhatIsLeftOutIsExplained) {
  for (const char* delegate : {"example", "fake:simple"}) {
    const CommandResult result = Check(delegate, {"--suite", "fallback,lifecycle,pairwise"});
    EXPECT_EQ(result.status, 0) << result.out;
    EXPECT_THAT(Rules(), IsEmpty()) << result.out;
    for (const char* suite : {"fallback", "lifecycle", "pairwise"}) {
      EXPECT_GT(Count(absl::StrCat("/suites/", suite, "/passed")), 0) << suite;
    }
    EXPECT_THAT(result.out, HasSubstr("Python interface cannot release memory"));
  }
}

TEST_F(LiteRtHostTest, AClaimInsideASubgraphCounts) {
  EXPECT_EQ(CheckFake("partitioning/while/*").status, 0);
  EXPECT_GT(Count("/summary/passed"), 0);
}

TEST_F(LiteRtHostTest, RemovingTheDelegateShowsWhatItDidToTheGraph) {
  EXPECT_EQ(CheckFake("fallback/remove-*", {"--option", "fault=shifts-input-zero-point"}).status,
            1);
  EXPECT_EQ(Field("/findings/0/rule"), "fallback.wrong-value");
}

TEST_F(LiteRtHostTest, ReplayConfirmsWhatTheShimFound) {
  const std::string unruly = PluginPath("delcheck_unruly");
  ASSERT_EQ(Delcheck({"run", unruly, "--option", "does=miscompute", "--filter", "numeric/NEG/*",
                      "--level", "quick", "--out", "found"})
                .status,
            1);
  const auto replay = [&](const std::string& does) {
    return Delcheck(
        {"replay", "found/reproducers", unruly, "--option", "does=" + does, "--host", "litert"});
  };
  EXPECT_EQ(replay("miscompute").status, 1);
  EXPECT_EQ(Field("/findings/0/rule"), "numeric.wrong-value");
  EXPECT_EQ(replay("fork-and-return").status, 0);
}

TEST_F(LiteRtHostTest, ASecondDelegateThatDoesNotLoadIsNotHeldAgainstTheFirst) {
  EXPECT_TRUE(Refused(Check("fake:simple", {"--with", "missing.so"}), "cannot load missing.so"));
}

TEST_F(LiteRtHostTest, TheRuntimesOwnCrashIsNotTheDelegates) {
  const CommandResult result = CheckFake("fallback/remove-after-run/*");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(LiteRtHostTest, ASecondThreadIsReallyAnother) {
  const CommandResult result =
      CheckFake("lifecycle/second-thread/float32/*chain*",
                {"--option", "fault=hangs-on-second-thread", "--timeout", "1"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(Field("/findings/0/rule"), "process.hang");
}

}  // namespace
}  // namespace delcheck
