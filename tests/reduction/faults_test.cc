// Holds reduction and grouping to their promises, on the fake's faults. Each test prints what it
// measured. The disabled ones take minutes, and are the source of the figures in docs/debugging.md.
#include "simple_delegate/faults.h"

#include <algorithm>
#include <iostream>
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
#include "harness/reduce/tidy.h"
#include "suites/check.h"
#include "suites/replay.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {

void PrintTo(const FakeFault& fault, std::ostream* out) { *out << fault.name; }

namespace {

using ::testing::IsEmpty;

constexpr size_t kMostFindings = 5;
constexpr int kMostGraphNodes = 4;
constexpr int64_t kMostElements = 256;

bool IsNumericFault(const FakeFault& fault) { return absl::StartsWith(fault.rule, "numeric."); }

// A bias is a statistic, which a small tensor does not have. A fault that kills its worker gets
// little time, so how far it shrinks depends on the machine.
bool MayStayLarge(const FakeFault& fault) {
  return fault.rule == std::string("numeric.bias") || absl::StartsWith(fault.rule, "process.") ||
         absl::StartsWith(fault.rule, "memory.");
}

RunnerOptions FakeWith(const FakeFault& fault, bool is_faulty) {
  RunnerOptions options;
  options.worker.program = BuildPath("bin/delcheck");
  options.worker.delegate.name = "fake:simple";
  DelegateOptions& settings = options.worker.delegate.options;
  for (const std::string& option : fault.options) settings.push_back(absl::StrSplit(option, '='));
  if (is_faulty) settings.emplace_back("fault", fault.name);
  if (fault.rule == std::string("process.hang")) options.timeout_seconds = 1;
  return options;
}

const ReportedFinding* FindingOf(const FakeFault& fault, const Report& report) {
  const auto found = absl::c_find_if(report.findings, [&fault](const ReportedFinding& each) {
    return Describe(each.finding.rule).id == std::string(fault.rule);
  });
  return found == report.findings.end() ? nullptr : &*found;
}

int64_t LargestTensor(const Graph& graph) {
  int64_t largest = 0;
  for (const Tensor& tensor : graph.tensors)
    largest = std::max(largest, ElementCount(tensor.shape));
  return largest;
}

class FaultTest : public ::testing::TestWithParam<FakeFault> {
 protected:
  absl::StatusOr<Report> Check(Level level, const std::vector<std::string>& filters) const {
    Selection selection;
    selection.request.level = level;
    selection.filters = filters;
    // Planning every operator's cases would take longer than running this one's.
    const std::vector<std::string> parts = absl::StrSplit(GetParam().cases, '/');
    if (!filters.empty() && parts.front() == "numeric") {
      DELCHECK_ASSIGN_OR_RETURN(selection.request.ops, ParseOperators({parts[1]}));
    }
    return CheckDelegate(selection, FakeWith(GetParam(), /*is_faulty=*/true), out_.path());
  }

  void ExpectReplays(const std::string& folder) const {
    const FakeFault& fault = GetParam();
    ASSERT_OK_AND_ASSIGN(const Report with, Replay(folder, {}, FakeWith(fault, true), out_ / "a"));
    EXPECT_NE(FindingOf(fault, with), nullptr);
    ASSERT_OK_AND_ASSIGN(const Report without,
                         Replay(folder, {}, FakeWith(fault, false), out_ / "b"));
    // Faults of these kinds may show on a node that a correct delegate declines.
    const bool may_decline =
        absl::StartsWith(fault.rule, "claim.") || absl::StartsWith(fault.rule, "contract.");
    if (may_decline && without.summary.declined > 0) return;
    EXPECT_EQ(without.summary.passed, 1);
    EXPECT_THAT(without.findings, IsEmpty());
  }

  ScratchDir out_;
};

TEST_P(FaultTest, ReducesToASmallCaseThatReplays) {
  const FakeFault& fault = GetParam();
  ASSERT_OK_AND_ASSIGN(Report report, Check(Level::kQuick, {fault.cases}));
  if (FindingOf(fault, report) == nullptr) {
    ASSERT_OK_AND_ASSIGN(report, Check(Level::kStandard, {fault.cases}));
  }
  EXPECT_LE(report.findings.size(), kMostFindings);
  const ReportedFinding* reported = FindingOf(fault, report);
  ASSERT_NE(reported, nullptr);

  const std::string folder = out_ / reported->reproducer;
  ASSERT_OK_AND_ASSIGN(const Case reduced, LoadCase(folder));
  const Graph& graph = reduced.model.graphs.front();
  const auto works = [&graph](const Node& node) { return !UnpacksConstant(graph, node); };
  EXPECT_LE(absl::c_count_if(graph.nodes, works), IsNumericFault(fault) ? 1 : kMostGraphNodes);
  EXPECT_TRUE(LargestTensor(graph) <= kMostElements || MayStayLarge(fault)) << LargestTensor(graph);
  std::cout << absl::StrFormat("%-30s findings %d, nodes %d, elements %d, steps %d: %s\n",
                               fault.name, report.findings.size(), graph.nodes.size(),
                               LargestTensor(graph), reduced.steps.size(), reported->only_with);
  ExpectReplays(folder);
}

class WholeRunTest : public FaultTest {};

TEST_P(WholeRunTest, GivesFewFindings) {
  ASSERT_OK_AND_ASSIGN(const Report report, Check(Level::kQuick, {}));
  EXPECT_LE(report.findings.size(), kMostFindings);
  std::cout << absl::StrFormat("%-30s findings %d\n", GetParam().name, report.findings.size());
  for (const ReportedFinding& each : report.findings) {
    std::cout << absl::StrFormat("  %s %s, %d cases: %s\n", Describe(each.finding.rule).id,
                                 each.label.op, each.cases.size(), each.only_with);
  }
}

// Every numeric fault, and of the others the first of each rule, is cheap enough for every build.
std::vector<FakeFault> Faults(bool cheap) {
  std::vector<FakeFault> faults;
  std::vector<std::string> rules;
  for (const FakeFault& fault : AllFaults()) {
    const std::string rule = fault.rule;
    if (rule == "claim.nothing") continue;  // It has no case to reduce.
    const bool is_cheap =
        IsNumericFault(fault) || (!absl::c_linear_search(rules, rule) && rule != "process.hang");
    if (is_cheap == cheap) faults.push_back(fault);
    rules.push_back(rule);
  }
  return faults;
}

std::string NameOf(const ::testing::TestParamInfo<FakeFault>& info) {
  return absl::StrReplaceAll(info.param.name, {{"-", "_"}});
}

INSTANTIATE_TEST_SUITE_P(Cheap, FaultTest, ::testing::ValuesIn(Faults(true)), NameOf);
INSTANTIATE_TEST_SUITE_P(DISABLED_Rest, FaultTest, ::testing::ValuesIn(Faults(false)), NameOf);
INSTANTIATE_TEST_SUITE_P(DISABLED_All, WholeRunTest, ::testing::ValuesIn(AllFaults()), NameOf);

}  // namespace
}  // namespace delcheck
