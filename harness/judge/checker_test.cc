#include "harness/judge/checker.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "gmock/gmock.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/compare.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/kernel.h"
#include "tests/support/scripted.h"

namespace delcheck {
namespace {

CaseResult CheckOn(const ScriptedExecutor::Script& script, const Case& test_case,
                   Abilities can = {}) {
  ScriptedExecutor executor(script);
  executor.can = std::move(can);
  ScriptedClock clock;
  const Acceptance acceptance;
  return Checker(executor, clock, acceptance).Check(test_case);
}

bool AppliesSubject(const Case& test_case) {
  return absl::c_any_of(test_case.steps, std::mem_fn(&Step::applies_subject));
}

TEST(CheckerTest, WhatAHostCannotDoIsNeverSent) {
  Abilities can;
  can.lacks_steps = {Step::Kind::kAllocate};
  const auto script = [](const Case&, const Deadline&) { return DeathOf(Rule::kCrash); };
  const CaseResult result = CheckOn(script, SmallestCase(), can);
  EXPECT_EQ(result.outcome, Outcome::kNotRun);
  EXPECT_FALSE(result.gap->counts());
}

TEST(CheckerTest, AWrongSecondRunThatIsRightAloneIsStaleState) {
  Case twice = SmallestCase();
  twice.steps.push_back(Step::Invoke(0));
  const auto script = [](const Case& test_case, const Deadline&) {
    Observation observation = RightObservation(test_case);
    if (test_case.steps.size() > 3)
      observation.steps.back().outputs = {MakeArray(kTfLiteFloat32, {1}, {5})};
    return observation;
  };
  EXPECT_EQ(CheckOn(script, twice).findings.at(0).rule, Rule::kStaleState);
}

TEST(CheckerTest, OnlyADeathThatWasNotExpectedIsTriedWithoutPoison) {
  const auto rule_and_runs = [](Rule expected) {
    ScriptedExecutor executor([](const Case& test_case, const Deadline&) {
      return test_case.poisons_dims ? DeathOf(Rule::kCrash) : RightObservation(test_case);
    });
    ScriptedClock clock;
    const Acceptance acceptance;
    const CaseResult result =
        Checker(executor, clock, acceptance)
            .Conclude(SmallestCase(), DeathOf(Rule::kCrash), Patience::kFull, expected);
    return std::pair(result.findings.at(0).rule, executor.ran.size());
  };
  EXPECT_THAT(rule_and_runs(Rule::kCrash), testing::Pair(Rule::kCrash, 0));
  EXPECT_THAT(rule_and_runs(Rule::kStaleDimsPointer), testing::Pair(Rule::kStaleDimsPointer, 8));
}

TEST(CheckerTest, ACrashOfTheCpusKernelsIsNotTheDelegates) {
  Abilities can;
  can.cpu_is_trusted = false;
  const auto crashes_if = [](bool needs_subject) {
    return [needs_subject](const Case& test_case, const Deadline&) {
      const bool crashes =
          test_case.steps.back().invokes() && (!needs_subject || AppliesSubject(test_case));
      return crashes ? DeathOf(Rule::kCrash) : RightObservation(test_case);
    };
  };
  EXPECT_EQ(CheckOn(crashes_if(false), SmallestCase(), can).outcome, Outcome::kNotRun);
  EXPECT_EQ(CheckOn(crashes_if(true), SmallestCase(), can).outcome, Outcome::kFailed);
}

TEST(CheckerTest, AStepThatFailsOnTheCpuAloneIsNotTheDelegates) {
  const auto fails_if = [](bool needs_subject) {
    return [needs_subject](const Case& test_case, const Deadline&) {
      Observation observation = RightObservation(test_case);
      if (needs_subject && !AppliesSubject(test_case)) return observation;
      observation.steps.back().status = kTfLiteError;
      observation.log = "an index is out of range";
      return observation;
    };
  };
  EXPECT_EQ(CheckOn(fails_if(false), SmallestCase()).outcome, Outcome::kNotRun);
  EXPECT_EQ(CheckOn(fails_if(true), SmallestCase()).outcome, Outcome::kFailed);
}

TEST(CheckerTest, InputsThatTheCpuRefusesMayFailAtAnotherNodeBehindTheDelegate) {
  Case twice = SmallestCase();
  twice.input_sets.push_back(twice.input_sets.front());
  twice.steps.push_back(Step::Invoke(1));
  const auto fails_with_subject = [](bool sooner) {
    return [sooner](const Case& test_case, const Deadline&) {
      Observation observation = RightObservation(test_case);
      if (sooner && AppliesSubject(test_case)) observation.steps.pop_back();
      observation.steps.back().status = kTfLiteError;
      observation.log =
          AppliesSubject(test_case) ? "an input is too wide" : "a product is too wide";
      return observation;
    };
  };
  EXPECT_EQ(CheckOn(fails_with_subject(false), twice).outcome, Outcome::kNotRun);
  EXPECT_EQ(CheckOn(fails_with_subject(true), twice).outcome, Outcome::kFailed);
}

TEST(CheckerTest, ALeakCountsOnceAFreshWorkerHasShownItToo) {
  int leaking_runs = 0;
  ScriptedExecutor executor([&leaking_runs](const Case& test_case, const Deadline&) {
    Observation observation = RightObservation(test_case);
    if (leaking_runs-- > 0) observation.findings = {{Rule::kHeapLeak, "it grew"}};
    return observation;
  });
  ScriptedClock clock;
  const Acceptance acceptance;
  Checker checker(executor, clock, acceptance);
  const auto leaks_after = [&](int runs) {
    leaking_runs = runs;
    return !checker.Observe(SmallestCase()).findings.empty();
  };
  EXPECT_FALSE(leaks_after(1));
  EXPECT_TRUE(leaks_after(2));
  EXPECT_EQ(executor.since_restart, 1);
  EXPECT_TRUE(leaks_after(1)) << "what all loops share is not proven anew in each";
}

TEST(RefusesPlainlyWrongTest, TakesIntervalsWellBelowAnEighthOfTheValues) {
  const auto with_room = [](double first, double second) {
    return RefusesPlainlyWrong(
        {{kTfLiteFloat32, {2}}, {0, 8}, {-first, 8 - second}, {first, 8 + second}});
  };
  EXPECT_TRUE(with_room(0.1, 0.1));
  EXPECT_FALSE(with_room(2, 2));
  EXPECT_FALSE(with_room(0, 100)) << "zeros would pass, though one element is sharp";
  EXPECT_FALSE(with_room(kInfinity, kInfinity));
}

TEST(CompareTest, TrueIsOne) {
  const Expectation truth{{kTfLiteBool, {1}}, {1}, {1}, {1}};
  EXPECT_FALSE(Compare(truth, {kTfLiteBool, {1}, {1}}, ""));
  EXPECT_TRUE(Compare(truth, {kTfLiteBool, {1}, {255}}, ""));
}

TEST(CheckerTest, ASubnormalMayPassWhereZeroIsLegal) {
  const auto gives = [](double input, double output) {
    Case test_case = SmallestCase();
    test_case.input_sets = {{MakeArray(kTfLiteFloat32, {1}, {input})}};
    Observation observation = RightObservation(test_case);
    observation.steps.back().outputs = {MakeArray(kTfLiteFloat32, {1}, {output})};
    return JudgeCase(test_case, observation, {}).findings.empty();
  };
  EXPECT_TRUE(gives(-1e-40, -1e-40));
  EXPECT_FALSE(gives(-1e-37, -1e-37));
}

}  // namespace
}  // namespace delcheck
