// `delcheck plan`, run as a user runs it.
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "harness/findings/text.h"
#include "interpreter_shim/model/files.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

class PlanCommandTest : public testing::Test {
 protected:
  // Returns the exit status.
  int Plan(const std::string& csv, const std::string& flags = "") const {
    EXPECT_OK(WriteFile(folder_ / "in.csv", csv));
    const std::string command =
        absl::StrCat("cd ", ShellWord(folder_.path()), " && ", ShellWord(BuildPath("bin/delcheck")),
                     " plan in.csv ", flags, " >stdout 2>stderr");
    const int status = std::system(command.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string Read(const std::string& name) const {
    const Bytes bytes = ReadFile(folder_ / name).value_or(Bytes());
    return {bytes.begin(), bytes.end()};
  }

  ScratchDir folder_;
};

TEST_F(PlanCommandTest, WritesTheChosenStrategysPlan) {
  const std::string csv = "id,lower,upper,size\na,0,1,8\nb,1,2,4\n";
  EXPECT_EQ(Plan(csv), 0);
  EXPECT_EQ(Read("delcheck-out/plan.csv"), "id,lower,upper,size,offset\na,0,1,8,0\nb,1,2,4,0\n");
  EXPECT_THAT(Read("stdout"), HasSubstr("best, 8 bytes"));
  EXPECT_EQ(Plan(csv, "--strategy NAIVE --alignment 16 --out apart"), 0);
  EXPECT_EQ(Read("apart/plan.csv"), "id,lower,upper,size,offset\na,0,1,8,0\nb,1,2,4,16\n");
}

TEST_F(PlanCommandTest, AFaultyPlanInTheFileIsAnErrorFound) {
  EXPECT_EQ(Plan("id,lower,upper,size,offset\na,0,2,8,0\nb,1,2,4,0\n"), 1);
  EXPECT_THAT(Read("stdout"), HasSubstr("overlaps a"));
}

TEST_F(PlanCommandTest, AMalformedFileEndsInOneMessage) {
  EXPECT_EQ(Plan("id,lower,upper,size\na,0,1\n"), 2);
  EXPECT_EQ(Read("stderr"), "delcheck: in.csv: line 2: size is empty\n");
}

}  // namespace
}  // namespace delcheck
