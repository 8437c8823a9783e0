// Holds reduction and grouping to their promises, on the fake's faults. Each test prints what it
// measured. The disabled ones take minutes, and are the source of the figures in docs/results.md.
#include <algorithm>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "graphs/rewrites.h"
#include "harness/cases/case_folder.h"
#include "interpreter_shim/model/operator_names.h"
#include "simple_delegate/faults.h"
#include "tests/support/environment.h"
#include "tests/support/sanitizer.h"
#include "tests/support/status.h"
#include "workflows/replay.h"
#include "workflows/run.h"

namespace delcheck {

void PrintTo(const FakeFault& fault, std::ostream* out) { *out << fault.name; }

namespace {

using ::testing::IsEmpty;

constexpr size_t kMostFindings = 5;
constexpr int kMostGraphNodes = 4;
constexpr int64_t kMostElements = 256;

bool IsNumericFault(const FakeFault& fault) { return absl::StartsWith(fault.rule, "numeric."); }
bool IsGraphFault(const FakeFault& fault) { return absl::StartsWith(fault.rule, "partition."); }

RunConfig WithFake(RunConfig config, const FakeFault& fault, bool is_faulty,
                   const std::string& out_dir) {
  config.program = BuildPath("bin/delcheck");
  config.out_dir = out_dir;
  config.delegate.name = "fake:simple";
  DelegateOptions& options = config.delegate.options;
  for (const std::string& option : fault.options) options.push_back(absl::StrSplit(option, '='));
  if (is_faulty) options.emplace_back("fault", fault.name);
  // Any wrong value may keep a loop from ending.
  config.timeout_seconds = fault.rule == std::string("process.hang") ? 1 : 5;
  return config;
}

int64_t LargestTensor(const Graph& graph) {
  int64_t largest = 0;
  for (const Tensor& tensor : graph.tensors)
    largest = std::max(largest, ElementCount(tensor.shape));
  return largest;
}

bool Reports(const Report& report, Rule rule) {
  return absl::c_any_of(report.findings, [rule](const ReportedFinding& each) {
    // What is a warning on extreme data joins the error that it is on large values.
    return each.finding.rule == rule ||
           (rule == Rule::kExtremeValue && IsOf(each.finding.rule, kAboutValues));
  });
}

class FaultTest : public ::testing::TestWithParam<FakeFault> {
 protected:
  void SetUp() override { SKIP_IF_SANITIZER_HIDES(GetParam().rule); }

  static Rule FaultsRule() { return ParseRule(GetParam().rule).value_or(Rule::kNothingClaimed); }

  // The suite of the cases that concern the fault, or in the numeric one, their operator.
  static RunConfig AroundFault(Level level) {
    const std::vector<std::string> parts = absl::StrSplit(GetParam().cases, '/');
    RunConfig selection;
    selection.level = level;
    if (parts.front() == "numeric") {
      selection.ops = {ParseOperatorName(parts[1]).value()};
    } else {
      selection.suites = {parts.front()};
    }
    return selection;
  }

  // Takes the second selection only if the first misses the fault.
  void ExpectPromisesKept(const RunConfig& first, const RunConfig& second) const {
    const auto check = [this](const RunConfig& config) {
      return CheckDelegate(WithFake(config, GetParam(), /*is_faulty=*/true, out_.path()));
    };
    Report report = check(first).value_or(Report());  // It may select no case.
    if (!Reports(report, FaultsRule())) {
      ASSERT_OK_AND_ASSIGN(report, check(second));
    }
    EXPECT_TRUE(Reports(report, FaultsRule()));
    EXPECT_LE(report.findings.size(), kMostFindings);
    std::cout << GetParam().name << ": " << report.findings.size() << " found\n";
    for (const ReportedFinding& reported : report.findings) {
      SCOPED_TRACE(Describe(reported.finding.rule).id);
      if (reported.finding.rule == Rule::kNothingClaimed) continue;  // It has no case.
      if (GetParam().defect_class != DefectClass::kScale) ExpectSmall(reported);
      ExpectReplays(reported);
    }
  }

 private:
  void ExpectSmall(const ReportedFinding& reported) const {
    ASSERT_OK_AND_ASSIGN(const Case reduced, LoadCase(out_ / reported.reproducer));
    const Graph& graph = reduced.model.graphs.front();
    const Rule rule = reported.finding.rule;
    const auto works = [&graph](const Node& node) { return !UnpacksConstant(graph, node); };
    const auto nodes = absl::c_count_if(graph.nodes, works);
    // The limits are promised for numeric and graph faults. Others keep them under their own rule.
    if (IsNumericFault(GetParam()) || IsGraphFault(GetParam()) || rule == FaultsRule()) {
      EXPECT_LE(nodes, IsNumericFault(GetParam()) ? 1 : kMostGraphNodes);
    }
    // A bias is a statistic, which a small tensor does not have.
    EXPECT_TRUE(LargestTensor(graph) <= kMostElements || rule == Rule::kBias)
        << LargestTensor(graph);
    std::cout << absl::StrFormat("  %s: nodes %d, elements %d, steps %d: %s\n", Describe(rule).id,
                                 nodes, LargestTensor(graph), reduced.steps.size(),
                                 reported.only_with);
  }

  void ExpectReplays(const ReportedFinding& reported) const {
    const auto replay = [&](bool is_faulty) {
      return Replay(out_ / reported.reproducer,
                    WithFake({}, GetParam(), is_faulty, out_ / "again"));
    };
    ASSERT_OK_AND_ASSIGN(const Report with, replay(true));
    // What a corrupted heap brings about besides may take another form in another process.
    const bool may_vary =
        reported.finding.rule != FaultsRule() && absl::StartsWith(GetParam().rule, "memory.");
    // So may what follows from reading stale memory, such as a loop that does not end.
    const bool is_by_chance =
        reported.finding.rule != FaultsRule() &&
        (reported.finding.rule == Rule::kHang || reported.finding.rule == Rule::kNondeterministic);
    EXPECT_TRUE(is_by_chance || (may_vary ? !with.Passed() : Reports(with, reported.finding.rule)));
    ASSERT_OK_AND_ASSIGN(const Report without, replay(false));
    EXPECT_THAT(without.findings, IsEmpty());
    // Faults of these kinds may show on a node that a correct delegate declines.
    const std::string rule = GetParam().rule;
    const bool may_decline = absl::StartsWith(rule, "claim.") ||
                             absl::StartsWith(rule, "contract.") || rule == "pairwise.conflict";
    EXPECT_EQ(without.summary.passed + (may_decline ? without.summary.declined : 0), 1);
  }

  ScratchDir out_;
};

TEST_P(FaultTest, ReducesToASmallCaseThatReplays) {
  RunConfig quick = AroundFault(Level::kQuick);
  RunConfig standard = AroundFault(Level::kStandard);
  quick.filters = standard.filters = {GetParam().cases};
  ExpectPromisesKept(quick, standard);
}

class PlainRunTest : public FaultTest {};

TEST_P(PlainRunTest, GivesFewFindingsThatAreSmallAndReplay) {
  if (std::getenv("DELCHECK_SLOW_TESTS") == nullptr)
    GTEST_SKIP() << "DELCHECK_SLOW_TESTS is not set";
  RunConfig plain;
  plain.level = Level::kQuick;
  ExpectPromisesKept(plain, AroundFault(Level::kStandard));
}

// Every numeric fault, graph fault and leak, and of the others the first of each rule.
std::vector<FakeFault> SomeFaults() {
  std::vector<FakeFault> faults;
  std::set<std::string> rules = {"claim.nothing"};
  for (const FakeFault& fault : AllFaults()) {
    if (fault.defect_class == DefectClass::kScale) continue;  // Slow to reduce.
    if (rules.insert(fault.rule).second || IsNumericFault(fault) || IsGraphFault(fault) ||
        absl::StartsWith(fault.rule, "leak.")) {
      faults.push_back(fault);
    }
  }
  return faults;
}

std::string NameOf(const ::testing::TestParamInfo<FakeFault>& info) {
  return absl::StrReplaceAll(info.param.name, {{"-", "_"}});
}

INSTANTIATE_TEST_SUITE_P(Some, FaultTest, ::testing::ValuesIn(SomeFaults()), NameOf);
INSTANTIATE_TEST_SUITE_P(All, PlainRunTest, ::testing::ValuesIn(AllFaults()), NameOf);

}  // namespace
}  // namespace delcheck
