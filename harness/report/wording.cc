#include "harness/report/wording.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "harness/cases/clues.h"

namespace delcheck {
namespace {

std::string OperatorsText(const ReportedFinding& reported) {
  constexpr size_t kMostNamed = 3;
  const std::vector<std::string>& ops = reported.operators;
  if (ops.empty()) return reported.label.op;
  if (ops.size() <= kMostNamed) return absl::StrJoin(ops, ", ");
  return Counted(static_cast<int64_t>(ops.size()), "operator");
}

const char* ConfirmationText(Confirmation confirmation) {
  if (confirmation == Confirmation::kNeedsEarlierCases) return "only after earlier cases";
  return confirmation == Confirmation::kIntermittent ? "comes and goes" : "";
}

std::vector<Fact> WithoutBlanks(std::vector<Fact> facts) {
  const auto is_blank = [](const Fact& fact) { return fact.value.empty(); };
  facts.erase(std::remove_if(facts.begin(), facts.end(), is_blank), facts.end());
  return facts;
}

}  // namespace

const char* VerdictText(const Report& report) {
  if (report.partial) return "INTERRUPTED";
  if (!report.FoundNoError()) return "FAIL";
  if (!report.Passed()) return "INCOMPLETE";
  return report.summary.checked() > 0 ? "PASS" : "NOTHING CHECKED";
}

std::string TallyText(const Tally& tally) {
  std::vector<std::string> parts = {WithCommas(tally.passed) + " passed",
                                    WithCommas(tally.failed) + " failed",
                                    WithCommas(tally.declined) + " declined"};
  if (tally.known > 0) parts.push_back(WithCommas(tally.known) + " known");
  if (tally.not_run > 0) parts.push_back(WithCommas(tally.not_run) + " not run");
  if (tally.unjudged > 0) parts.push_back(WithCommas(tally.unjudged) + " unjudged");
  return absl::StrJoin(parts, ", ");
}

std::string SettingsText(const RunSettings& settings) {
  std::string text = absl::StrCat(settings.delegate.name, " on the ", settings.host, " host");
  if (!settings.level.empty()) absl::StrAppend(&text, ", level ", settings.level);
  absl::StrAppend(&text, ", seed ", settings.seed, ", ", settings.precision);
  if (!settings.allow.empty()) {
    absl::StrAppend(&text, ", allowing ", absl::StrJoin(settings.allow, " "));
  }
  if (settings.shards > 1) absl::StrAppend(&text, ", shard ", settings.shard, "/", settings.shards);
  return text;
}

std::string GraphTitle(const ModelResult& graph, const std::vector<ModelResult>& all) {
  const auto same_file = [&graph](const ModelResult& other) { return other.file == graph.file; };
  if (graph.subgraph == 0 && std::count_if(all.begin(), all.end(), same_file) == 1) {
    return graph.file;
  }
  return absl::StrCat(graph.file, ", subgraph ", graph.subgraph,
                      graph.title.empty() ? "" : absl::StrCat(" (", graph.title, ")"));
}

std::string DelegationText(const ModelResult& graph) {
  const auto is_claimed = [](const NodeResult& node) { return node.partition.has_value(); };
  return absl::StrCat(std::count_if(graph.nodes.begin(), graph.nodes.end(), is_claimed), " of ",
                      Counted(static_cast<int64_t>(graph.nodes.size()), "node"), " delegated");
}

std::string AreaOf(const std::string& case_id) {
  const std::vector<std::string> parts = absl::StrSplit(case_id, absl::MaxSplits('/', 2));
  return parts.size() > 1 && parts[0] == "numeric" ? parts[1] : parts[0];
}

std::string Title(const ReportedFinding& reported) {
  const std::string ops = OperatorsText(reported);
  const std::optional<int> node =
      reported.is_of_users_model() ? reported.finding.node : std::nullopt;
  return absl::StrCat(Describe(reported.finding.rule).id, ops.empty() ? "" : " in ", ops,
                      node ? absl::StrCat(", node ", *node) : "");
}

std::string Headline(const ReportedFinding& reported) {
  std::string line = absl::StrCat(SeverityName(reported.finding.severity), ": ", Title(reported));
  if (!reported.cases.empty() && !reported.is_of_users_model()) {
    absl::StrAppend(&line, ", ", Counted(static_cast<int64_t>(reported.cases.size()), "case"));
  }
  const std::string caveat = ConfirmationText(reported.confirmation);
  if (const auto shows = reported.shows_on_second_host)
    line += *shows ? ", on both hosts" : ", on this host only";
  return caveat.empty() ? line : absl::StrCat(line, " (", caveat, ")");
}

std::string PrivacyText(const ReportedFinding& reported) {
  if (!reported.holds_user_data.has_value()) return "";
  return *reported.holds_user_data ? "holds weights, inputs or names of yours"
                                   : "holds none of your weights, inputs or names";
}

std::vector<Fact> FactsOf(const ReportedFinding& reported) {
  std::vector<Fact> facts = {{"At", DelegateFrame(reported.finding)},
                             {"Only with", reported.only_with},
                             {"Operators", absl::StrJoin(reported.operators, ", ")},
                             {"Case", reported.label.id},
                             {"Passes", reported.passing_neighbour},
                             {"Shows", ConfirmationText(reported.confirmation)},
                             {"Known as", reported.reason},
                             {"Reproducer", PrivacyText(reported)},
                             {"Replay", reported.replay}};
  return WithoutBlanks(std::move(facts));
}

std::vector<Fact> FactsOf(const Provenance& provenance) {
  std::vector<Fact> facts = {{"SHA-256", provenance.DelegateSha256()},
                             {"Date", provenance.date},
                             {"delcheck", provenance.version}};
  std::set<std::string> machines;
  for (const Machine& machine : provenance.machines) machines.insert(machine.Text());
  facts.push_back({"Machine", absl::StrJoin(machines, "; ")});
  return WithoutBlanks(std::move(facts));
}

std::vector<std::string> GapNotes(const Report& report) {
  std::vector<ReportedGap> gaps = report.gaps;
  absl::c_stable_sort(gaps, [](const auto& a, const auto& b) {
    return std::pair(a.gap.counts() && a.reason.empty(), a.count) >
           std::pair(b.gap.counts() && b.reason.empty(), b.count);
  });
  std::vector<std::string> notes;
  for (const ReportedGap& each : gaps) {
    notes.push_back(absl::StrCat(
        each.outcome == Outcome::kNotRun ? "not run: " : "unjudged: ", Counted(each.count, "case"),
        each.reason.empty() ? "" : ", as the baseline accepts", ": ", each.gap.Text()));
  }
  return notes;
}

}  // namespace delcheck
