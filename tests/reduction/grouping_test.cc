// Several defects at once, each of which should get a finding of its own.
#include <set>
#include <string>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"
#include "workflows/run.h"

namespace delcheck {
namespace {

using ::testing::Ge;
using ::testing::Le;
using ::testing::SizeIs;

class GroupingTest : public ::testing::Test {
 protected:
  Report Run(const std::string& faults, const std::string& suite, Level level) {
    RunConfig config;
    config.program = BuildPath("bin/delcheck");
    config.out_dir = out_.path();
    config.delegate = {"fake:simple", {{"fault", faults}}};
    config.suites = {suite};
    config.level = level;
    return CheckDelegate(config).value();
  }

  ScratchDir out_;
};

TEST_F(GroupingTest, TwelveDefectsInTwelveOperatorsStayApart) {
  const Report report =
      Run("ignores-adjoint,ignores-align-corners,pack-axis-off-by-one,negative-slice-begin,ignores-"
          "beta,"
          "one-dilation,averages-padding,transpose-rank-limit,pad-rank-3,repeats-condition,"
          "concatenates-codes,drops-last-term",
          "numeric", Level::kStandard);
  EXPECT_THAT(report.findings, SizeIs(Ge(12)));
  for (const ReportedFinding& reported : report.findings) {
    std::set<std::string> operators;
    for (const std::string& id : reported.cases)
      operators.insert(std::vector<std::string>(absl::StrSplit(id, '/'))[1]);
    EXPECT_THAT(operators, SizeIs(Le(2)));
  }
}

}  // namespace
}  // namespace delcheck
