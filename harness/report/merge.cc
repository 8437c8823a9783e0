#include "harness/report/merge.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/clues.h"
#include "harness/report/verdict.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

// Also those of files that both runs had, with other contents. A file goes by its name, since each
// machine may keep it elsewhere, and a shard may never have needed a library that another loaded.
std::vector<std::string> DifferencesOf(const Report& before, const Report& after) {
  std::vector<std::string> differences =
      Differences(before.settings.Lines(), after.settings.Lines());
  std::map<std::string, std::array<std::set<std::string>, 2>> digests;
  for (const Report* report : {&before, &after}) {
    for (const auto& [path, digest] : report->contents)
      digests[fs::path(path).filename()][report == &after].insert(digest);
  }
  for (const auto& [name, both] : digests) {
    if (!absl::c_includes(both[0], both[1]) && !absl::c_includes(both[1], both[0]))
      differences.push_back(name + " has other contents");
  }
  return differences;
}

// --- Merging ---

bool SameBaseline(const Report& a, const Report& b) {
  return std::equal(a.entry_tallies.begin(), a.entry_tallies.end(), b.entry_tallies.begin(),
                    b.entry_tallies.end(), [](const EntryTally& x, const EntryTally& y) {
                      return x.entry == y.entry && x.line == y.line;
                    });
}

absl::Status CheckOneRun(const StoredReport& first, const StoredReport& other) {
  std::vector<std::string> differences = DifferencesOf(first.report, other.report);
  if (first.report.contents.empty() != other.report.contents.empty())
    differences.emplace_back("only one says what it tested");
  if (!SameBaseline(first.report, other.report)) differences.emplace_back("the baseline differs");
  if (differences.empty()) return absl::OkStatus();
  return InvalidInput(other.path, " is not of the same run as ", first.path, ": ",
                      absl::StrJoin(differences, "; "));
}

bool StaysInside(const fs::path& relative) {
  return relative.is_relative() && std::count(relative.begin(), relative.end(), "..") == 0;
}

// `command` is "delcheck replay FOLDER ...", where FOLDER ends in `name` and may be quoted.
std::string WithReproducerAt(const std::string& command, const std::string& name,
                             const std::string& folder) {
  const size_t at = command.find(name);
  if (at == std::string::npos) return command;
  const size_t end = std::min(command.find(' ', at + name.size()), command.size());
  return absl::StrCat("delcheck replay ", ShellWord(folder), command.substr(end));
}

// Copies the finding's reproducer to where the merged report looks for it, under a name that no
// other shard has taken.
absl::Status BringReproducer(const StoredReport& shard, const std::string& out_dir,
                             ReportedFinding& reported) {
  std::error_code error;
  const fs::path from = fs::path(shard.path).parent_path() / reported.reproducer;
  if (reported.reproducer.empty() || !StaysInside(reported.reproducer) ||
      !fs::is_directory(from, error)) {
    return absl::OkStatus();
  }
  const std::string old_name = reported.reproducer;
  // Another shard's, or an earlier one.
  while (fs::exists(fs::path(out_dir) / reported.reproducer, error) &&
         !fs::equivalent(from, fs::path(out_dir) / reported.reproducer, error)) {
    absl::StrAppend(&reported.reproducer, "-shard", shard.report.settings.shard);
  }
  const fs::path to = fs::path(out_dir) / reported.reproducer;
  reported.replay = WithReproducerAt(reported.replay, old_name, to.string());
  if (fs::equivalent(from, to, error)) return absl::OkStatus();
  fs::create_directories(to, error);
  using Copy = fs::copy_options;
  if (!error) fs::copy(from, to, Copy::recursive | Copy::skip_symlinks, error);
  if (!error) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("cannot copy ", from.string(), " to ", to.string(), ": ", error.message()));
}

bool SameCause(const ReportedFinding& a, const ReportedFinding& b) {
  // Each finding in a user's model is about a node of its own.
  if (a.is_of_users_model() || b.is_of_users_model()) return false;
  const bool is_known = !a.reason.empty();
  return std::tie(a.finding.rule, a.finding.severity, a.label.op, a.reason) ==
             std::tie(b.finding.rule, b.finding.severity, b.label.op, b.reason) &&
         (is_known || SameComplaint(a.finding, b.finding));
}

void Absorb(const ReportedFinding& other, ReportedFinding& reported) {
  reported.cases.insert(reported.cases.end(), other.cases.begin(), other.cases.end());
  std::set<std::string> ops(reported.operators.begin(), reported.operators.end());
  if (!ops.empty()) ops.insert(other.operators.begin(), other.operators.end());
  reported.operators.assign(ops.begin(), ops.end());
  if (reported.only_with != other.only_with) reported.only_with.clear();
}

// Findings that one shard kept apart stay apart.
void MergeFindings(const std::vector<ReportedFinding>& more, std::vector<ReportedFinding>& merged) {
  std::vector<bool> taken(merged.size());
  for (const ReportedFinding& reported : more) {
    size_t i = 0;
    while (i < taken.size() && (taken[i] || !SameCause(merged[i], reported))) ++i;
    if (i == taken.size()) {
      merged.push_back(reported);
    } else {
      Absorb(reported, merged[i]);
      taken[i] = true;
    }
  }
}

void MergeCounts(const Report& shard, Report& whole) {
  whole.seconds += shard.seconds;
  whole.partial |= shard.partial;
  whole.summary += shard.summary;
  for (const auto& [suite, tally] : shard.suites) whole.suites[suite] += tally;
  for (const auto& [op, types] : shard.operators) {
    for (const auto& [type, tally] : types) whole.operators[op][type] += tally;
  }
  for (const ReportedGap& gap : shard.gaps) whole.AddGap(gap);
  for (size_t i = 0; i < whole.entry_tallies.size(); ++i) {
    EntryTally& tally = whole.entry_tallies[i];
    tally.reached += shard.entry_tallies[i].reached;
    tally.hits += shard.entry_tallies[i].hits;
    if (tally.lost_case.empty()) tally.lost_case = shard.entry_tallies[i].lost_case;
  }
}

void MergeShard(const Report& shard, Report& whole) {
  MergeCounts(shard, whole);
  whole.contents.insert(shard.contents.begin(), shard.contents.end());
  whole.provenance.Add(shard.provenance);
  whole.offers.insert(shard.offers.begin(), shard.offers.end());
  for (const std::string& note : shard.notes) {
    if (!absl::c_linear_search(whole.notes, note)) whole.notes.push_back(note);
  }
  MergeFindings(shard.findings, whole.findings);
  MergeFindings(shard.known_findings, whole.known_findings);
  whole.grown_errors.insert(whole.grown_errors.end(), shard.grown_errors.begin(),
                            shard.grown_errors.end());
  for (const ModelResult& model : shard.models) {
    const auto same = [&model](const ModelResult& other) {
      return other.file == model.file && other.subgraph == model.subgraph;
    };
    if (std::none_of(whole.models.begin(), whole.models.end(), same)) whole.models.push_back(model);
  }
}

// --- Comparing ---

// How many cases break each rule in each area, known to a baseline or not. Findings themselves are
// no measure, since two runs may group the same cases differently.
std::map<std::string, int64_t> CasesByFinding(const Report& report) {
  std::map<std::string, int64_t> counts;
  for (const auto* findings : {&report.findings, &report.known_findings}) {
    for (const ReportedFinding& reported : *findings) {
      for (const std::string& id : reported.cases) {
        ++counts[absl::StrCat(Describe(reported.finding.rule).id, " in ", AreaOf(id))];
      }
    }
  }
  return counts;
}

std::map<std::string, int64_t> CasesClaimed(const Report& report) {
  std::map<std::string, int64_t> counts;
  for (const auto& [op, types] : report.operators) {
    for (const auto& [type, tally] : types) counts[absl::StrCat(op, "/", type)] = tally.claimed();
  }
  return counts;
}

void CompareFindings(const Report& earlier, const Report& report, Comparison& comparison) {
  std::map<std::string, std::pair<int64_t, int64_t>> counts;
  for (const auto& [name, count] : CasesByFinding(earlier)) counts[name].first = count;
  for (const auto& [name, count] : CasesByFinding(report)) counts[name].second = count;
  for (const auto& [name, count] : counts) {
    const auto [before, now] = count;
    if (before == now) continue;
    const std::string change =
        before == 0 ? "is new, in " + Counted(now, "case")
        : now == 0  ? "is gone"
                    : absl::StrCat("went from ", before, " to ", Counted(now, "case"));
    (now > before ? comparison.worse : comparison.better).push_back(name + " " + change);
  }
}

// Only what both runs offered.
void CompareClaims(const Report& earlier, const Report& report, Comparison& comparison) {
  const std::map<std::string, int64_t> claimed_before = CasesClaimed(earlier);
  for (const auto& [name, now] : CasesClaimed(report)) {
    const auto before = claimed_before.find(name);
    if (before == claimed_before.end() || before->second == now) continue;
    (now < before->second ? comparison.worse : comparison.better)
        .push_back(absl::StrCat(name, " went from ", before->second, " to ",
                                Counted(now, "claimed case")));
  }
}

}  // namespace

absl::Status CheckShards(std::vector<StoredReport>& shards) {
  if (shards.empty()) return InvalidInput("name at least one report.json");
  std::stable_sort(shards.begin(), shards.end(), [](const auto& a, const auto& b) {
    return a.report.settings.shard < b.report.settings.shard;
  });
  const int count = shards.front().report.settings.shards;
  std::set<int> given;
  for (const StoredReport& shard : shards) {
    for (const StoredReport* earlier = shards.data(); earlier != &shard; ++earlier)
      DELCHECK_RETURN_IF_ERROR(CheckOneRun(*earlier, shard));
    const int index = shard.report.settings.shard;
    if (index < 1 || index > count) {
      return InvalidInput(shard.path, ": there is no shard ", index, "/", count);
    }
    if (!given.insert(index).second) {
      return InvalidInput("shard ", index, "/", count, " is given twice, the second time as ",
                          shard.path);
    }
  }
  const int missing = count - static_cast<int>(given.size());
  if (missing == 0) return absl::OkStatus();
  int first = 1;
  while (given.count(first) > 0) ++first;
  return InvalidInput("shard ", first, "/", count, " is missing",
                      missing > 1 ? ", and " + Counted(missing - 1, "other") : "");
}

absl::StatusOr<Report> MergeShards(std::vector<StoredReport> shards, const std::string& out_dir) {
  for (StoredReport& shard : shards) {
    for (ReportedFinding& reported : shard.report.findings) {
      DELCHECK_RETURN_IF_ERROR(BringReproducer(shard, out_dir, reported));
    }
  }
  Report whole = std::move(shards.front().report);
  if (shards.size() == 1) return whole;

  for (size_t i = 1; i < shards.size(); ++i) MergeShard(shards[i].report, whole);
  std::stable_sort(whole.findings.begin(), whole.findings.end(), [](const auto& a, const auto& b) {
    return std::pair(a.finding.severity, a.cases.size()) >
           std::pair(b.finding.severity, b.cases.size());
  });
  whole.settings.shards = 1;
  JudgeEntries(whole);
  RequireClaims(whole);
  return whole;
}

Comparison CompareReports(const StoredReport& earlier, const Report& report) {
  const Report& before = earlier.report;
  Comparison comparison{earlier.path, {}, {}, DifferencesOf(before, report)};
  const auto rank = [](const Report& each) { return each.Passed() + each.FoundNoError(); };
  if (rank(before) != rank(report)) {
    (rank(report) > rank(before) ? comparison.better : comparison.worse)
        .push_back(absl::StrCat("the verdict went from ", VerdictText(before), " to ",
                                VerdictText(report)));
  }
  CompareFindings(before, report, comparison);
  CompareClaims(before, report, comparison);
  return comparison;
}

}  // namespace delcheck
