#include "harness/report/page.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "harness/report/console.h"
#include "harness/report/figures.h"
#include "harness/report/markup.h"
#include "harness/report/page_style.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

// A longer list is cut short. report.json has all of it.
constexpr size_t kMostListed = 100;

std::vector<std::string> Shortened(std::vector<std::string> lines) {
  if (lines.size() <= kMostListed) return lines;
  const size_t rest = lines.size() - kMostListed;
  lines.resize(kMostListed);
  lines.push_back(absl::StrCat("... and ", rest, " more in report.json"));
  return lines;
}

void AddList(const std::string& heading, const std::vector<std::string>& lines, Element parent) {
  if (lines.empty()) return;
  parent.Add("h3", heading);
  Element list = parent.Add("ul");
  for (const std::string& line : Shortened(lines)) list.Add("li", line);
}

Element AddFolded(const std::string& summary, Element parent) {
  Element details = parent.Add("details");
  details.Add("summary", summary);
  return details;
}

Element AddTable(const std::vector<std::string>& headings, size_t text_columns, Element parent) {
  Element table = parent.Add("div.scroll").Add("table");
  Element row = table.Add("tr");
  for (size_t i = 0; i < headings.size(); ++i) {
    row.Add(i < text_columns ? "th" : "th.count", headings[i]);
  }
  return table;
}

void AddProvenance(const Provenance& provenance, Element body) {
  if (provenance.date.empty()) return;
  Element details =
      AddFolded(absl::StrCat(provenance.date, " · delcheck ", provenance.version), body);
  Element list = details.Add("dl");
  for (const Fact& fact : FactsOf(provenance)) {
    list.Add("dt", fact.name);
    list.Add("dd", fact.value);
  }
  std::string files;  // As sha256sum prints them.
  for (const auto& [path, hash] : provenance.sha256)
    absl::StrAppend(&files, hash, "  ", path, "\n");
  if (!files.empty()) details.Add("pre", files);
}

void AddHeader(const Report& report, Element body) {
  Element title = body.Add("h1");
  title.Add(report.Passed() ? "span.badge.pass" : "span.badge", VerdictText(report));
  title.AddText(report.settings.delegate.name);
  const DelegateOptions& options = report.settings.delegate.options;
  std::vector<std::string> notes = report.settings.selection;
  notes.insert(notes.begin(), SettingsText(report.settings));
  if (!options.empty()) notes.push_back(absl::StrJoin(options, ", ", absl::PairFormatter("=")));
  notes.push_back(absl::StrFormat("%.1f s", report.seconds));
  body.Add("p.note", absl::StrJoin(notes, " · "));
  AddProvenance(report.provenance, body);

  Element counts = body.Add("div.counts");
  const auto add_count = [&counts](const char* tag, int64_t count, const char* name) {
    Element entry = counts.Add(tag);
    entry.Add("b", WithCommas(count));
    entry.AddText(name);
  };
  const Tally& summary = report.summary;
  add_count("span", summary.passed, "passed");
  add_count(summary.failed > 0 ? "span.failed" : "span", summary.failed, "failed");
  add_count("span", summary.declined, "declined");
  if (summary.known > 0) add_count("span", summary.known, "known");
  if (summary.not_run > 0) add_count("span", summary.not_run, "not run");
  if (summary.unjudged > 0) add_count("span", summary.unjudged, "unjudged");
  if (const auto why = report.WhyIncomplete()) body.Add("p", "Incomplete: " + *why);
  for (const std::string& note : report.notes) body.Add("p.note", note);
}

void AddComparison(const Comparison& comparison, Element body) {
  body.Add("h2", "Against " + comparison.against);
  AddList("Worse", comparison.worse, body);
  AddList("Better", comparison.better, body);
  if (comparison.worse.empty() && comparison.better.empty()) body.Add("p", "Nothing changed.");
  AddList("Settings that differ", comparison.settings, body);
}

// Of the one node that is blamed, or that the graph was reduced to.
std::string OptionsOfCulprit(const std::optional<GraphSketch>& graph) {
  if (!graph) return "";
  std::vector<std::string> options;
  for (const GraphSketch::Node& node : graph->nodes) {
    if (node.blamed || !graph->is_excerpt) options.push_back(node.options);
  }
  return options.size() == 1 ? options.front() : "";
}

void AddFacts(const ReportedFinding& reported, Element article) {
  Element list = article.Add("dl");
  for (const Fact& fact : FactsOf(reported)) {
    list.Add("dt", fact.name);
    list.Add("dd", fact.value);
  }
  if (const std::string options = OptionsOfCulprit(reported.graph); !options.empty()) {
    list.Add("dt", "Options");
    list.Add("dd", options);
  }
  if (reported.reproducer.empty()) return;
  list.Add("dt", "Folder");
  // With "./" in front, no name can be taken for another kind of link.
  list.Add("dd").Add("a", reported.reproducer).Set("href", "./" + reported.reproducer);
}

void AddFinding(const ReportedFinding& reported, Element body) {
  const Finding& finding = reported.finding;
  const std::string cases = Counted(reported.cases.size(), "case");
  Element article = body.Add("article");
  Element heading = article.Add("h3");
  heading.Add(absl::StrCat("span.badge.", SeverityName(finding.severity)),
              SeverityName(finding.severity));
  heading.AddText(Title(reported));
  if (reported.cases.size() > 1) heading.Add("span.note", cases);
  article.Add("p", finding.message);
  AddFacts(reported, article);

  Element figures = article.Add("div.figures");
  if (reported.graph) DrawGraph(*reported.graph, figures);
  if (reported.error_map) DrawErrorMap(*reported.error_map, figures);
  if (!finding.log.empty()) article.Add("pre", finding.log);
  if (!finding.detail.empty()) AddFolded("Details", article).Add("pre", finding.detail);

  const RuleInfo& rule = Describe(finding.rule);
  Element explanation = AddFolded("The contract, and the usual fix", article);
  for (const char* text : {rule.contract, rule.why, rule.fix}) explanation.Add("p", text);
  if (reported.cases.size() > 1) {
    AddFolded("The " + cases, article).Add("pre", absl::StrJoin(Shortened(reported.cases), "\n"));
  }
}

void AddBaseline(const Report& report, Element body) {
  std::vector<std::string> known;
  for (const ReportedFinding& reported : report.known_findings) {
    known.push_back(absl::StrCat(Headline(reported), ": ", reported.reason));
  }
  if (known.empty() && report.BaselineHolds()) return;
  body.Add("h2", "Baseline");
  AddList("Lost claims", report.lost_claims, body);
  AddList("Known errors that grew", report.grown_errors, body);
  AddList("Entries that no longer fail", report.stale_entries, body);
  AddList("Known findings", known, body);
}

const char* OutcomeText(const NodeResult& node) {
  if (node.outcome == Outcome::kPassed) return "passed";
  if (node.outcome == Outcome::kFailed) return "failed";
  if (node.outcome == Outcome::kKnown) return "known";
  return node.outcome == Outcome::kDeclined ? "declined" : "unchecked";
}

void AddNodes(const std::vector<NodeResult>& nodes, Element parent) {
  Element table =
      AddTable({"Node", "Operator", "Runs on", "Result", "Why", "Error / bound"}, 5, parent);
  for (const NodeResult& node : nodes) {
    Element row = table.Add("tr");
    row.Add("td", absl::StrCat(node.index));
    row.Add("td", node.op);
    row.Add("td", node.partition ? absl::StrCat("partition ", *node.partition) : "CPU");
    row.Add(absl::StrCat("td.", OutcomeText(node)), OutcomeText(node));
    row.Add("td", node.reason);
    row.Add("td.count", node.error_share ? absl::StrFormat("%.3g", *node.error_share) : "");
  }
}

void AddModel(const ModelResult& model, const Report& report, Element body) {
  body.Add("h2", GraphTitle(model, report.models));
  Element summary = body.Add("p", DelegationText(model) + ".");
  if (!model.whole.empty()) summary.AddText(" The whole graph: " + model.whole + ".");
  for (const OutputResult& output : model.outputs) body.Add("p", OutputText(output));
  if (!model.steps.empty()) body.Add("p", model.steps + ".");
  if (model.dataset) {
    for (const std::string& line : DatasetLines(*model.dataset)) body.Add("p", line);
    DrawSamples(*model.dataset, body);
  }
  DrawLayers(model, body);
  std::vector<NodeResult> notable;
  std::copy_if(model.nodes.begin(), model.nodes.end(), std::back_inserter(notable),
               [](const NodeResult& node) { return node.outcome != Outcome::kPassed; });
  if (!notable.empty()) AddNodes(notable, body);
  AddNodes(model.nodes, AddFolded("All " + Counted(model.nodes.size(), "node"), body));
}

void AddSuites(const Report& report, Element body) {
  body.Add("h2", "Suites");
  Element table =
      AddTable({"Suite", "Passed", "Failed", "Declined", "Known", "Not run", "Unjudged"}, 1, body);
  for (const auto& [name, tally] : report.suites) {
    Element row = table.Add("tr");
    row.Add("td", name);
    row.Add("td.count", WithCommas(tally.passed));
    row.Add(tally.failed > 0 ? "td.count.failed" : "td.count", WithCommas(tally.failed));
    for (const int64_t count : {tally.declined, tally.known, tally.not_run, tally.unjudged}) {
      row.Add("td.count", WithCommas(count));
    }
  }
  for (const std::string& note : GapNotes(report)) body.Add("p.note", note);
}

const char* CellClass(const Tally& tally) {
  if (tally.failed > 0) return "failed";
  if (tally.known > 0) return "known";
  if (tally.claimed() == 0) return "declined";
  return tally.passed == tally.cases() ? "passed" : "partly";
}

void AddMatrixRow(const std::map<std::string, Tally>& tallies, const std::set<std::string>& types,
                  Element row) {
  for (const std::string& type : types) {
    const auto found = tallies.find(type);
    if (found == tallies.end()) {
      row.Add("td");
      continue;
    }
    const Tally& tally = found->second;
    const std::string text = tally.failed > 0 ? absl::StrCat(tally.failed, " failed")
                                              : absl::StrCat(tally.passed, " / ", tally.cases());
    row.Add(absl::StrCat("td.count.", CellClass(tally)), text).Set("title", TallyText(tally));
  }
}

void AddSupportMatrix(const Report& report, Element body) {
  std::set<std::string> types;
  std::vector<std::string> claimed;
  std::vector<std::string> unclaimed;
  for (const auto& [op, tallies] : report.operators) {
    bool any = false;
    for (const auto& [type, tally] : tallies) {
      if (tally.claimed() == 0) continue;
      types.insert(type);
      any = true;
    }
    (any ? claimed : unclaimed).push_back(op);
  }
  body.Add("h2", "Support matrix");
  body.Add("p.note", "Cases passed, of those offered. A declined case is never a pass.");
  std::vector<std::string> headings(types.begin(), types.end());
  headings.insert(headings.begin(), "Operator");
  Element table = AddTable(headings, 1, body);
  for (const std::string& op : claimed) {
    Element row = table.Add("tr");
    row.Add("td", op);
    AddMatrixRow(report.operators.at(op), types, row);
  }
  if (!unclaimed.empty()) body.Add("p.note", "Not claimed: " + absl::StrJoin(unclaimed, ", "));
}

}  // namespace

std::string RenderPage(const Report& report) {
  pugi::xml_document document;
  Element body = Element(document).Add("body");
  AddHeader(report, body);
  if (report.comparison) AddComparison(*report.comparison, body);
  if (!report.findings.empty()) body.Add("h2", "Findings");
  for (const ReportedFinding& reported : report.findings) AddFinding(reported, body);
  AddBaseline(report, body);
  for (const ModelResult& model : report.models) {
    if (model.IsNotable()) AddModel(model, report, body);
  }
  if (const std::string rest = DecompositionsText(report.models); !rest.empty())
    body.Add("p.note", rest + ".");
  if (!report.suites.empty()) AddSuites(report, body);
  if (!report.operators.empty()) AddSupportMatrix(report, body);
  return HtmlFile(
      absl::StrCat(VerdictText(report), ": ", report.settings.delegate.name, " · delcheck"),
      kPageStyle, body);
}

}  // namespace delcheck
