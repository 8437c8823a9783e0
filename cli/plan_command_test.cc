// `delcheck plan`, run as a user runs it.
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

class PlanCommandTest : public CommandTest {
 protected:
  CommandResult Plan(const std::string& csv, std::vector<std::string> flags = {}) const {
    Write("in.csv", csv);
    flags.insert(flags.begin(), {"plan", "in.csv"});
    return Delcheck(flags);
  }
};

TEST_F(PlanCommandTest, WritesTheChosenStrategysPlan) {
  const std::string csv = "id,lower,upper,size\na,0,1,8\nb,1,2,4\n";
  const CommandResult best = Plan(csv);
  EXPECT_EQ(best.status, 0);
  EXPECT_EQ(Read("delcheck-out/plan.csv"), "id,lower,upper,size,offset\na,0,1,8,0\nb,1,2,4,0\n");
  EXPECT_THAT(best.out, HasSubstr("best, 8 bytes"));
  EXPECT_EQ(Plan(csv, {"--strategy", "NAIVE", "--alignment", "16", "--out", "apart"}).status, 0);
  EXPECT_EQ(Read("apart/plan.csv"), "id,lower,upper,size,offset\na,0,1,8,0\nb,1,2,4,16\n");
}

TEST_F(PlanCommandTest, AFaultyPlanInTheFileIsAnErrorFound) {
  const CommandResult result = Plan("id,lower,upper,size,offset\na,0,2,8,0\nb,1,2,4,0\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("overlaps a"));
}

TEST_F(PlanCommandTest, AMalformedFileEndsInOneMessage) {
  EXPECT_TRUE(Refused(Plan("id,lower,upper,size\na,0,1\n"), "in.csv: line 2: size is empty"));
}

}  // namespace
}  // namespace delcheck
