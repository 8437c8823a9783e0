#include "harness/report/statement.h"

#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

using Block = Document::Block;
using Texts = std::vector<std::string>;

constexpr std::pair<const char*, const char*> kArithmetic[] = {
    {"fp32", "float32 tensors and arithmetic"},
    {"tf32", "float32, but the factors of long sums may be rounded to 11 bits"},
    {"fp16-storage", "tensors may be rounded to fp16; arithmetic is float32"},
    {"fp16", "tensors and arithmetic, sums included, may be fp16"},
    {"bf16", "tensors may be rounded to bfloat16; arithmetic is float32"},
    {"winograd", "a convolution's error may follow the largest input nearby"},
    {"shader-math", "functions need only be as exact as Vulkan asks"},
    {"short-multiplier", "requantization multipliers may have only 15 bits"},
    {"truncation", "float operations may round toward zero"},
};

std::string Explained(const std::string& name) {
  for (const auto& [known, meaning] : kArithmetic) {
    if (name == known) return absl::StrCat(name, ": ", meaning);
  }
  if (absl::StrContains(name, "steps=")) return name + ": that many more quantization steps";
  return absl::StrContains(name, "ulps=") ? name + ": that many more units in the last place"
                                          : name;
}

std::string FileName(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  return name.empty() ? path : name;
}

template <typename Names>
std::string SomeOf(const Names& names) {
  constexpr size_t kMostNamed = 6;
  Texts some(names.begin(), std::next(names.begin(), std::min(names.size(), kMostNamed)));
  return absl::StrCat(
      absl::StrJoin(some, ", "),
      names.size() > kMostNamed ? absl::StrCat(" and ", names.size() - kMostNamed, " more") : "");
}

// The settings that leave cases out. The one that is no flag narrows a run to earlier failures.
Texts FiltersOf(const RunSettings& settings) {
  constexpr const char* kNarrowing[] = {"--filter ",      "--exclude ",   "--suite ",
                                        "--keep-on-cpu ", "--signature ", "--cases "};
  Texts filters;
  if (!settings.ops.empty()) filters.push_back("--op " + absl::StrJoin(settings.ops, ","));
  for (const std::string& line : settings.selection) {
    const auto is_it = [&line](const char* flag) { return absl::StartsWith(line, flag); };
    if (absl::c_any_of(kNarrowing, is_it) || !is_it("--")) filters.push_back(line);
  }
  return filters;
}

// All that keeps the run from standing for the whole delegate.
Texts Caveats(const Report& report, const Texts& all_suites) {
  const RunSettings& settings = report.settings;
  Texts caveats;
  if (!report.FoundNoError()) {
    caveats.push_back(absl::StrCat("It failed: ", Counted(report.findings.size(), "finding"),
                                   report.BaselineHolds() ? "" : ", and a baseline that is broken",
                                   ". See below."));
  }
  if (const auto why = report.WhyIncomplete()) caveats.push_back("It is incomplete: " + *why + ".");
  if (report.summary.checked() == 0) caveats.emplace_back("Nothing was checked.");
  if (settings.shards > 1) {
    caveats.push_back(
        absl::StrCat("It is partial: only shard ", settings.shard, " of ", settings.shards, "."));
  }
  if (const Texts filters = FiltersOf(settings); !filters.empty())
    caveats.push_back("It was filtered: " + absl::StrJoin(filters, " "));
  Texts missing;
  absl::c_copy_if(all_suites, std::back_inserter(missing),
                  [&report](const std::string& suite) { return report.suites.count(suite) == 0; });
  if (!missing.empty())
    caveats.push_back("It is partial, without these suites: " + absl::StrJoin(missing, ", ") + ".");
  int64_t cut = 0;
  for (const ReportedGap& each : report.gaps)
    cut += each.gap.cause == GapCause::kBudget ? each.count : 0;
  if (cut > 0)
    caveats.push_back("It is partial: a time budget left out " + Counted(cut, "case") + ".");
  if (settings.level == "quick")
    caveats.emplace_back("It is of the quick level, which is only a sample of the standard one.");
  if (report.provenance.date.empty())
    caveats.emplace_back("Its report is too old to name a date, a library or any limits.");
  return caveats;
}

std::string LimitsText(const ClaimLimits& limits) {
  Texts parts;
  for (const std::string& size : limits.sizes) parts.push_back(size + " (exact)");
  absl::c_copy(limits.inferred, std::back_inserter(parts));
  if (limits.unexplained > 0)
    parts.push_back(Counted(limits.unexplained, "case") + " with no pattern");
  return absl::StrJoin(parts, "; ");
}

Texts SuiteRow(const std::string& name, const Tally& tally) {
  Texts row = {name};
  for (const int64_t count :
       {tally.passed, tally.failed, tally.known, tally.declined, tally.not_run, tally.unjudged})
    row.push_back(WithCommas(count));
  return row;
}

std::string ResultText(const Tally& tally) {
  std::string text = WithCommas(tally.passed);
  if (tally.failed > 0) absl::StrAppend(&text, "\n", WithCommas(tally.failed), " FAILED");
  if (tally.known > 0) absl::StrAppend(&text, "\n", WithCommas(tally.known), " waived");
  return tally.checked() == 0 ? "none judged" : text;
}

class StatementWriter {
 public:
  StatementWriter(const Report& report, const Texts& all_suites)
      : report_(report), caveats_(Caveats(report, all_suites)) {}

  Document Write() && {
    AddVerdict();
    AddWhatWasTested();
    AddFindings();
    AddArithmetic();
    AddWaivers();
    AddSupport();
    AddWhatWasNotChecked();
    AddFiles();
    return std::move(document_);
  }

 private:
  void Add(Block::Kind kind, const std::string& text) { AddLines(kind, {text}); }
  void AddLines(Block::Kind kind, Texts lines) {
    if (!lines.empty()) document_.blocks.push_back({kind, std::move(lines)});
  }
  void AddRows(Block::Kind kind, std::vector<Texts> rows) {
    if (kind != Block::kTable || rows.size() > 1)
      document_.blocks.push_back({kind, {}, std::move(rows)});
  }

  void AddVerdict() {
    const bool passed = report_.Passed() && report_.summary.checked() > 0;
    document_.title = "Conformance statement";
    document_.subject = FileName(report_.settings.delegate.name);
    document_.verdict = VerdictText(report_);
    if (passed && !caveats_.empty()) document_.verdict += ", of a partial run";
    if (passed && waivers_.size() > 1)
      document_.verdict += ", with " + Counted(waivers_.size() - 1, "waiver");
    document_.mood = !report_.FoundNoError() ? Document::kBad
                     : caveats_.empty()      ? Document::kGood
                                             : Document::kDoubtful;
    if (caveats_.empty()) return;
    Texts lines = caveats_;
    lines.insert(lines.begin(), "This run does not show that the delegate conforms.");
    AddLines(Block::kWarning, lines);
  }

  void AddWhatWasTested() {
    const RunSettings& settings = report_.settings;
    Add(Block::kHeading, "What was tested");
    std::vector<Texts> facts;
    if (const DelegateOptions& options = settings.delegate.options; !options.empty())
      facts.push_back({"Options", absl::StrJoin(options, ", ", absl::PairFormatter("="))});
    for (const Fact& fact : FactsOf(report_.provenance)) facts.push_back({fact.name, fact.value});
    Texts how = {"host " + settings.host, absl::StrCat("seed ", settings.seed)};
    if (!settings.level.empty()) how.insert(how.begin(), "level " + settings.level);
    absl::c_copy(settings.selection, std::back_inserter(how));
    facts.push_back({"Settings", absl::StrJoin(how, ", ")});
    for (const ModelResult& model : report_.models) {
      facts.push_back({"Model", absl::StrCat(FileName(GraphTitle(model, report_.models)), ": ",
                                             DelegationText(model), model.whole.empty() ? "" : "; ",
                                             model.whole)});
    }
    for (const std::string& note : report_.notes) facts.push_back({"Note", Printable(note, 300)});
    AddRows(Block::kFacts, facts);
    std::vector<Texts> rows = {
        {"Suite", "Passed", "Failed", "Waived", "Declined", "Not run", "Unjudged"}};
    for (const auto& [name, tally] : report_.suites) rows.push_back(SuiteRow(name, tally));
    rows.push_back(SuiteRow("In all", report_.summary));
    AddRows(Block::kTable, rows);
    Add(Block::kNote, "A declined case is left to the CPU, and never counts as passed.");
  }

  void AddFindings() {
    Texts lines;
    for (const ReportedFinding& reported : report_.findings) {
      lines.push_back(absl::StrCat(Headline(reported), reported.only_with.empty() ? "" : ", with ",
                                   reported.only_with, ". ",
                                   Printable(reported.finding.message, 240)));
    }
    for (const Texts* broken :
         {&report_.lost_claims, &report_.grown_errors, &report_.stale_entries})
      for (const std::string& line : *broken) lines.push_back("baseline: " + line);
    if (!lines.empty()) Add(Block::kHeading, "Open findings");
    AddLines(Block::kList, lines);
  }

  void AddArithmetic() {
    Add(Block::kHeading, "Declared arithmetic");
    std::vector<Texts> facts = {{"Precision", Explained(report_.settings.precision)}};
    for (const std::string& spec : report_.settings.allow)
      facts.push_back({"Allowed", Explained(spec)});
    if (report_.settings.allow.empty()) facts.push_back({"Allowed", "nothing looser"});
    AddRows(Block::kFacts, facts);
    Add(Block::kNote, "Results were held to the bounds that follow from this and from the inputs.");
  }

  // With its heading. The baseline's entries that give one reason are one waiver.
  std::vector<Texts> Waivers() const {
    struct Waiver {
      std::set<std::string> rules;
      std::set<std::string> subjects;
      std::set<std::string> cases;
      int64_t gaps = 0;
    };
    std::map<std::string, Waiver> by_reason;
    for (const ReportedFinding& known : report_.known_findings) {
      Waiver& waiver = by_reason[known.reason];
      waiver.rules.insert(Describe(known.finding.rule).id);
      waiver.cases.insert(known.cases.begin(), known.cases.end());
      for (const std::string& id : known.cases) waiver.subjects.insert(AreaOf(id));
    }
    for (const ReportedGap& each : report_.gaps) {
      if (each.reason.empty()) continue;
      Waiver& waiver = by_reason[each.reason];
      waiver.rules.insert(each.outcome == Outcome::kNotRun ? "not run" : "unjudged");
      waiver.subjects.insert(each.subjects.begin(), each.subjects.end());
      waiver.gaps += each.count;
    }
    std::vector<Texts> rows = {{"Rule", "Where", "Cases", "The vendor's reason"}};
    for (const auto& [reason, waiver] : by_reason) {
      rows.push_back({absl::StrJoin(waiver.rules, "\n"), SomeOf(waiver.subjects),
                      WithCommas(static_cast<int64_t>(waiver.cases.size()) + waiver.gaps), reason});
    }
    return rows;
  }

  void AddWaivers() {
    Add(Block::kHeading, "Waivers");
    if (waivers_.size() == 1) Add(Block::kParagraph, "None.");
    AddRows(Block::kTable, waivers_);
  }

  // Types that have the same limits share a row, unless one has failures.
  std::vector<Texts> SupportRowsOf(const std::string& op,
                                   const std::map<std::string, Tally>& tallies) const {
    struct Group {
      std::string declines;
      Texts types;
      Tally tally;
    };
    const auto is_clean = [](const Tally& tally) {
      return tally.passed > 0 && tally.passed == tally.checked();
    };
    std::vector<Group> groups;
    const auto limits = report_.limits.find(op);
    for (const auto& [type, tally] : tallies) {
      if (tally.claimed() == 0) continue;
      const bool has_limits = limits != report_.limits.end() && limits->second.count(type) > 0;
      const std::string declines = has_limits           ? LimitsText(limits->second.at(type))
                                   : tally.declined > 0 ? Counted(tally.declined, "case")
                                                        : "";
      auto group = absl::c_find_if(groups, [&, clean = is_clean(tally)](const Group& each) {
        return clean && is_clean(each.tally) && each.declines == declines;
      });
      if (group == groups.end()) group = groups.insert(group, {declines});
      group->types.push_back(type);
      group->tally += tally;
    }
    std::vector<Texts> rows;
    rows.reserve(groups.size());
    for (const Group& each : groups)
      rows.push_back({op, absl::StrJoin(each.types, ", "), ResultText(each.tally), each.declines});
    return rows;
  }

  void AddSupport() {
    if (report_.operators.empty()) return;
    std::vector<Texts> rows = {{"Operator", "Types", "Passed", "Declines"}};
    Texts declined;
    Texts unknown;
    for (const auto& [op, tallies] : report_.operators) {
      if (const std::vector<Texts> own = SupportRowsOf(op, tallies); !own.empty()) {
        rows.insert(rows.end(), own.begin(), own.end());
      } else if (absl::c_any_of(tallies, [](auto& each) { return each.second.declined == 0; })) {
        unknown.push_back(op);
      } else {
        declined.push_back(op);
      }
    }
    Add(Block::kHeading, "Support matrix");
    AddRows(Block::kTable, rows);
    Add(Block::kNote,
        "A limit that is marked exact was found by bisection. The others are inferred: declined "
        "cases have the property, and no claimed case does. A type that is not listed was declined "
        "or not run.");
    if (!declined.empty()) Add(Block::kNote, "Not claimed: " + absl::StrJoin(declined, ", ") + ".");
    if (!unknown.empty()) Add(Block::kNote, "Not tried: " + absl::StrJoin(unknown, ", ") + ".");
  }

  void AddWhatWasNotChecked() {
    Add(Block::kHeading, "What was not checked");
    Texts lines;
    for (const ReportedGap& each : report_.gaps) {
      lines.push_back(absl::StrCat(Counted(each.count, "case"),
                                   each.outcome == Outcome::kNotRun ? " not run" : " unjudged",
                                   each.subjects.empty() ? "" : " (" + SomeOf(each.subjects) + ")",
                                   ": ", Printable(each.gap.why, 300), "."));
    }
    lines.push_back(absl::StrCat("Any runtime but the ", report_.settings.host,
                                 " host (the shim is delcheck's stand-in for LiteRT), and any "
                                 "other machine, driver or options."));
    lines.emplace_back(
        "Operators, types and sizes that delcheck has no cases for, and any model that is not "
        "named "
        "above. Cases are samples: they can show a defect, but not prove that there is none.");
    lines.emplace_back("Speed, memory use and power.");
    AddLines(Block::kList, lines);
  }

  void AddFiles() {
    std::set<std::pair<std::string, std::string>> files;
    int64_t of_python = 0;
    for (const auto& [path, hash] : report_.provenance.sha256) {
      if (absl::StrContains(path, "/lib-dynload/") || absl::StrContains(path, "-packages/numpy")) {
        ++of_python;
      } else {
        files.emplace(FileName(path), hash);
      }
    }
    if (files.empty()) return;
    Add(Block::kHeading, "Files that were loaded, by SHA-256");
    Texts lines;
    for (const auto& [name, hash] : files) lines.push_back(absl::StrCat(hash, "  ", name));
    AddLines(Block::kListing, lines);
    if (of_python > 0)
      Add(Block::kNote, "And " + Counted(of_python, "module") + " of Python and NumPy.");
  }

  const Report& report_;
  const Texts caveats_;
  const std::vector<Texts> waivers_ = Waivers();
  Document document_;
};

}  // namespace

Document StatementOf(const Report& report, const std::vector<std::string>& all_suites) {
  return StatementWriter(report, all_suites).Write();
}

}  // namespace delcheck
