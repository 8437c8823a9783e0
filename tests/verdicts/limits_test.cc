// What goes wrong only at a size, at the edge of a claim, in a big graph or after long use.
#include <string>

#include "tests/verdicts/verdict_test_util.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

class LimitsTest : public VerdictTest {
 protected:
  CommandResult Run(const std::string& flags) const { return Shell("$0 run $1 --op NEG " + flags); }
};

TEST_F(LimitsTest, TheLastSizeThatIsClaimedIsRunAndCanBeRunAgain) {
  const std::string narrow = "--level quick --option largest=100 ";
  EXPECT_EQ(Run(narrow + "--suite sizes").status, 0);
  const std::string faulty = narrow + "--option does=claim-one-too-many ";
  for (const char* flags : {"--suite sizes", "--rerun-failed delcheck-out/report.json",
                            "--filter sizes/NEG/float32/height=100"}) {
    EXPECT_EQ(Run(faulty + flags).status, 1) << flags;
    EXPECT_THAT(Field("/findings/0/case"), HasSubstr("=100")) << flags;
  }
}

TEST_F(LimitsTest, AFindingSaysWhereTheDefectBegins) {
  const auto onset = [this](const std::string& fault, const std::string& cases) {
    Shell("$0 run fake:simple --level quick --option fault=" + fault + " --filter '" + cases + "'");
    return Field("/findings/0/only_with");
  };
  EXPECT_THAT(onset("short-program", "networks/big-chain/float32/*"),
              HasSubstr("33 nodes or more (32 pass)"));

  EXPECT_THAT(onset("claims-one-row-too-many", "sizes/ADD/float32/height=*"),
              HasSubstr("100 elements along an axis or more (99 pass)"));
}

TEST_F(LimitsTest, ModelNamesTheLimitThatANodeExceeds) {
  ASSERT_EQ(Shell("$0 export --filter sizes/NEG/float32/height=259 --out saved").status, 0);
  EXPECT_THAT(Shell("$0 model saved/*/model.tflite $1 --option largest=100").out,
              HasSubstr("height is 259, and it is declined above 100"));
}

TEST_F(LimitsTest, OpsNamesALimitAndABaselineNoticesWhenItShrinks) {
  EXPECT_THAT(Shell("$0 ops $1 --op NEG --option largest=100").out, HasSubstr("height above 100"));
  const std::string flags = "--level quick --suite sizes --baseline known.txt ";
  ASSERT_EQ(Run(flags + "--option largest=100 --update-baseline").status, 0);
  EXPECT_EQ(Run(flags + "--option largest=120").status, 0);
  EXPECT_EQ(Run(flags + "--option largest=99").status, 1);
  EXPECT_THAT(Field("/lost_claims/0"), HasSubstr("=100"));
}

}  // namespace
}  // namespace delcheck
