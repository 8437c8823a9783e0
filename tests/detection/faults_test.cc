// Each fault of the fake delegate is reported under the rule that names its cause, and no quirk is
// reported at all.
#include "simple_delegate/faults.h"

#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "harness/cases/rules.h"
#include "tests/support/command.h"
#include "tests/support/sanitizer.h"

namespace delcheck {

void PrintTo(const FakeFault& fault, std::ostream* out) { *out << fault.name; }
void PrintTo(const FakeQuirk& quirk, std::ostream* out) { *out << quirk.name; }

namespace {

template <typename Habit>
std::string NameOf(const ::testing::TestParamInfo<Habit>& info) {
  return absl::StrReplaceAll(info.param.name, {{"-", "_"}});
}

// Each needs a rarer case of one operator than the quick level has among those that concern it.
bool NeedsStandardLevel(const std::string& fault) {
  constexpr const char* kFaults[] = {"pack-axis-off-by-one",
                                     "negative-slice-begin",
                                     "constant-goes-second",
                                     "transpose-rank-limit",
                                     "no-axes-reduces-all",
                                     "scalar-becomes-vector",
                                     "repeats-condition",
                                     "aligns-ranks-left",
                                     "pad-rank-3",
                                     "drops-last-term",
                                     "applies-left-over-scale",
                                     "rounds-sums-down",
                                     "logistic-overflows",
                                     "sum-saturates",
                                     "fails-on-rank-5",
                                     "aborts-on-scalar",
                                     "hangs-on-scalar",
                                     "pads-input-dims",
                                     "folds-factor-past-activation",
                                     "merges-unlike-pools",
                                     "shares-staging-buffer"};
  return absl::c_linear_search(kFaults, fault);
}

class Fault : public CommandTest, public ::testing::WithParamInterface<FakeFault> {};

TEST_P(Fault, IsReportedUnderItsRuleAndNoOther) {
  const FakeFault& fault = GetParam();
  SKIP_IF_SANITIZER_HIDES(fault.rule);
  std::vector<std::string> arguments = {"run",
                                        "fake:simple",
                                        "--option",
                                        absl::StrCat("fault=", fault.name),
                                        "--level",
                                        NeedsStandardLevel(fault.name) ? "standard" : "quick",
                                        "--filter",
                                        fault.cases,
                                        "--jobs",
                                        "1",
                                        "--warnings-as-errors"};
  for (const std::string& option : fault.options)
    arguments.insert(arguments.end(), {"--option", option});
  // Spares the run from planning the cases of every other operator.
  const std::vector<std::string> parts = absl::StrSplit(fault.cases, '/');
  if (parts[0] == "numeric") arguments.insert(arguments.end(), {"--op", parts[1]});
  const Rule rule = ParseRule(fault.rule).value();
  if (rule == Rule::kHang) arguments.insert(arguments.end(), {"--timeout", "1"});

  const CommandResult result = Delcheck(arguments);
  ASSERT_EQ(result.status, 1) << result.out << result.err;
  const std::vector<std::string> found = Rules();
  std::set<std::string> rules(found.begin(), found.end());
  // It makes a forbidden call, and then crashes on what it did not get.
  if (fault.name == std::string("uses-refused-node")) rules.erase("process.crash");
  EXPECT_THAT(rules, ::testing::ElementsAre(fault.rule)) << result.out;
}

INSTANTIATE_TEST_SUITE_P(Each, Fault, ::testing::ValuesIn(AllFaults()), NameOf<FakeFault>);

class Quirk : public CommandTest, public ::testing::WithParamInterface<FakeQuirk> {};

TEST_P(Quirk, IsNotReported) {
  const CommandResult result = Delcheck({"run", "fake:simple", "--level", "quick", "--jobs", "1",
                                         "--option", absl::StrCat("quirk=", GetParam().name)});
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(Rules(), ::testing::IsEmpty()) << result.out;
  EXPECT_EQ(Count("/summary/not_run"), 0) << result.out;
}

INSTANTIATE_TEST_SUITE_P(Each, Quirk, ::testing::ValuesIn(AllQuirks()), NameOf<FakeQuirk>);

TEST_F(CommandTest, AMemoryFaultNamesItsTensorAndShowsAStackTrace) {
  const CommandResult result =
      Delcheck({"run", "fake:simple", "--option", "fault=repacks-weights-in-place", "--level",
                "quick", "--filter", "numeric/FULLY_CONNECTED/float32/*"});
  EXPECT_THAT(result.out, ::testing::ContainsRegex("of constant tensor [0-9] was written"));
  EXPECT_THAT(Field("/findings/0/detail"), ::testing::HasSubstr("libdelcheck_fake_simple.so+0x"));
}

TEST_F(CommandTest, UsingTheRuntimesInternalsIsNoDefect) {
  const CommandResult result =
      Delcheck({"run", PluginPath("delcheck_unruly"), "--option", "does=use-internals", "--level",
                "quick", "--filter", "numeric/NEG/float32/*"});
  EXPECT_TRUE(Refused(result, "needs the real runtime; use --host litert"));
}

TEST(Rules, EachHasAFault) {
  // The first holds a delegate to a recording, which a plain run does not have. The others are
  // about how a library is built, so plugins of their own trip them, in tests/loading and
  // tests/verdicts.
  std::set<Rule> covered = {Rule::kNotBitExact, Rule::kSanitizerReport, Rule::kUndefinedSymbol,
                            Rule::kNullErrorCallback, Rule::kOpaquePlugin};
  for (const FakeFault& fault : AllFaults()) {
    ASSERT_TRUE(ParseRule(fault.rule)) << fault.name << " names no rule";
    covered.insert(*ParseRule(fault.rule));
  }
  for (const RuleInfo& rule : AllRules()) EXPECT_EQ(covered.count(rule.rule), 1) << rule.id;
}

}  // namespace
}  // namespace delcheck
