#include <filesystem>
#include <string>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SanitizedDelegateTest : public CommandTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(plugin_)) GTEST_SKIP() << "this compiler has no AddressSanitizer";
  }

  const std::string plugin_ = PluginPath("delcheck_sanitized");
};

TEST_F(SanitizedDelegateTest, PassesWithNoFurtherFlag) {
  EXPECT_EQ(
      Delcheck({"run", plugin_, "--option", "does=use-scratch", "--op", "NEG", "--level", "quick"})
          .status,
      0);
  EXPECT_GT(Count("/summary/passed"), 0);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(SanitizedDelegateTest, TheSanitizersReportBecomesTheFinding) {
  const CommandResult result = Delcheck({"run", plugin_, "--option", "does=overread", "--op", "NEG",
                                         "--filter", "numeric/NEG/float32/in=scalar"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(Rules(), ElementsAre("process.crash"));
  EXPECT_THAT(Field("/findings/0/message"), HasSubstr("AddressSanitizer: heap-buffer-overflow"));
  EXPECT_THAT(Field("/findings/0/detail"), HasSubstr("READ of size 4"));
}

}  // namespace
}  // namespace delcheck
