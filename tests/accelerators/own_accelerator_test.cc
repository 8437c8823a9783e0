// An accelerator library of our own: without LiteRT, with it, and in it.
#include <cstdlib>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using Words = std::vector<std::string>;

class OwnAcceleratorTest : public CommandTest {
 protected:
  ~OwnAcceleratorTest() override { unsetenv("DELCHECK_ACCELERATOR_MAJOR"); }

  CommandResult Check(Words flags) const {
    flags.insert(flags.begin(), {"run", PluginPath(library_), "--python", python_, "--host", host_,
                                 "--level", "quick", "--jobs", "1"});
    return Delcheck(flags);
  }

  CommandResult CheckConvolutions(Words flags = {}) const {
    flags.insert(flags.end(), {"--filter", "numeric/CONV_2D/float32/*"});
    return Check(flags);
  }

  void ExpectVerdicts() const {
    const CommandResult correct = CheckConvolutions();
    EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
    EXPECT_GT(Count("/summary/passed"), 3);
    EXPECT_EQ(CheckConvolutions({"--option", "fault=ignores-activation"}).status, 1);
    EXPECT_EQ(Field("/findings/0/rule"), "numeric.wrong-value");
    // The CPU would compute it rightly.
    EXPECT_EQ(CheckConvolutions({"--option", "ops=ADD"}).status, 1);
    EXPECT_EQ(Count("/summary/passed"), 0);
  }

  std::string library_ = "delcheck_accelerator";
  std::string python_ = "/no/python";
  std::string host_ = "shim";
};

TEST_F(OwnAcceleratorTest, IsJudgedWithoutLiteRt) { ExpectVerdicts(); }

TEST_F(OwnAcceleratorTest, PassesTheGraphSuites) {
  const CommandResult result =
      Check({"--op", "ADD", "--suite", "partitioning,fallback,lifecycle,pairwise"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_GT(Count("/suites/lifecycle/passed"), 0);
}

TEST_F(OwnAcceleratorTest, IsJudgedInBothFormsOnBothHosts) {
  SKIP_WITHOUT_LITERT();
  python_ = LiteRtPython();
  for (const char* library : {"delcheck_accelerator", "delcheck_registering_accelerator"}) {
    for (const char* host : {"shim", "litert"}) {
      SCOPED_TRACE(std::string(library) + " on " + host);
      library_ = library;
      host_ = host;
      ExpectVerdicts();
    }
  }
}

TEST_F(OwnAcceleratorTest, TheCompiledModelInterfaceRaisesNoFalseAlarm) {
  SKIP_WITHOUT_LITERT();
  python_ = LiteRtPython();
  host_ = "litert";
  const CommandResult result = Check({"--suite", "numeric,partitioning,lifecycle"});
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_GT(Count("/suites/numeric/passed"), 700);
  EXPECT_GT(Count("/suites/lifecycle/passed"), 0);
}

TEST_F(OwnAcceleratorTest, GetsTheDeclaredPrecisionUnlessAnOptionSaysOtherwise) {
  const auto calibrate = [this](const std::string& precision) {
    return Delcheck({"calibrate", PluginPath(library_), "--python", python_, "--level", "quick",
                     "--op", "ADD", "--precision", precision})
        .out;
  };
  EXPECT_THAT(calibrate("fp32"), HasSubstr("precision = \"fp32\""));
  EXPECT_THAT(calibrate("fp16"), HasSubstr("precision = \"fp16-storage\""));
  EXPECT_EQ(CheckConvolutions({"--option", "precision=1"}).status, 1);
}

TEST_F(OwnAcceleratorTest, AnUnknownVersionIsRefused) {
  setenv("DELCHECK_ACCELERATOR_MAJOR", "2", /*overwrite=*/1);
  EXPECT_TRUE(Refused(CheckConvolutions(), "has version 2.0"));
  SKIP_WITHOUT_LITERT();
  python_ = LiteRtPython();
  host_ = "litert";
  EXPECT_TRUE(Refused(CheckConvolutions(), "has version 2.0"));
}

TEST_F(OwnAcceleratorTest, WhatNeedsTheRuntimeSaysWhereItLooked) {
  constexpr char kCause[] = "/no/python has no ai-edge-litert";
  EXPECT_TRUE(Refused(CheckConvolutions({"--option", "buffers=true"}), kCause));
  EXPECT_TRUE(Refused(Delcheck({"run", "litert:gpu", "--python", python_}), kCause));
  library_ = "delcheck_registering_accelerator";
  EXPECT_TRUE(Refused(CheckConvolutions(), kCause));
}

TEST_F(OwnAcceleratorTest, AFindingQuotesTheComplaintAndNotTheBanner) {
  const CommandResult result =
      Check({"--option", "chatty=true", "--filter", "numeric/ADD/float32/*", "--filter",
             "numeric/MUL/float32/*"});
  EXPECT_THAT(Rules(), ElementsAre("claim.failed-after-claim"));
  EXPECT_THAT(result.out, HasSubstr("log: ERROR: the multiplier is out of order"));
  EXPECT_THAT(Field("/findings/0/log"), Not(HasSubstr("Acme")));
}

}  // namespace
}  // namespace delcheck
