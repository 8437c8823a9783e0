#include "harness/report/bench_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "harness/report/console.h"
#include "harness/report/wording.h"

namespace delcheck {
namespace {

using Texts = std::vector<std::string>;

double Median(const BenchSide& side, double BenchRound::* figure) {
  return Quantile(side.Values(figure), 0.5);
}

std::string WithSpread(const BenchSide& side, double BenchRound::* figure) {
  const std::vector<double> values = side.Values(figure);
  const double median = Quantile(values, 0.5);
  const double spread = (Quantile(values, 0.75) - Quantile(values, 0.25)) / 2;
  return absl::StrFormat("%s +-%.0f%%", SecondsText(median),
                         median > 0 ? 100 * spread / median : 0);
}

Texts CellsOf(const BenchSide& side) {
  if (side.rounds.empty()) return {"-", "-", "-"};
  return {WithSpread(side, &BenchRound::compile_seconds),
          WithSpread(side, &BenchRound::median_seconds),
          absl::StrFormat("%.1f MiB", Median(side, &BenchRound::memory_bytes) / (1 << 20))};
}

std::string TableText(const std::vector<Texts>& rows) {
  std::vector<int> widths(rows.front().size());
  for (const Texts& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
  }
  std::string text;
  for (const Texts& row : rows) {
    absl::StrAppendFormat(&text, "%-*s", widths.front(), row.front());
    for (size_t i = 1; i < row.size(); ++i)
      absl::StrAppendFormat(&text, "  %*s", widths[i], row[i]);
    text += "\n";
  }
  return text;
}

void AddRemarks(const std::string& name, const BenchSide& side, Texts& remarks) {
  if (side.outcome == Outcome::kDeclined) remarks.push_back("declined: " + name);
  if (!side.why.empty()) {
    const char* word = side.outcome == Outcome::kFailed ? "error" : "not checked";
    remarks.push_back(absl::StrCat(word, ": ", name, ": ", side.why));
  }
  if (side.nodes_on_cpu > 0 && !side.rounds.empty())
    remarks.push_back(absl::StrCat(name, ": ", Counted(side.nodes_on_cpu, "node"), " on the CPU"));
}

}  // namespace

std::string SecondsText(double seconds) {
  if (seconds < 0.9995e-3) return absl::StrFormat("%.3g us", 1e6 * seconds);
  if (seconds < 0.9995) return absl::StrFormat("%.3g ms", 1e3 * seconds);
  return absl::StrFormat("%.2f s", seconds);
}

std::string BenchText(const BenchReport& report, const std::string& out_dir) {
  std::vector<Texts> rows = {{"Workload", "Compile", "Latency", "Memory", "Peer's compile",
                              "Peer's latency", "Peer's memory", "Speed-up"}};
  Texts remarks;
  for (const BenchWorkload& each : report.workloads) {
    const std::string name = Printable(each.id);
    AddRemarks(name, each.delegate, remarks);
    if (each.delegate.rounds.empty()) continue;
    AddRemarks("the peer, on " + name, each.peer, remarks);
    Texts& row = rows.emplace_back(Texts{name});
    for (const Texts& cells : {CellsOf(each.delegate), CellsOf(each.peer)})
      row.insert(row.end(), cells.begin(), cells.end());
    const double latency = Median(each.delegate, &BenchRound::median_seconds);
    const bool is_fair =
        !report.cpu_nodes_are_slow || each.delegate.nodes_on_cpu + each.peer.nodes_on_cpu == 0;
    const bool has_ratio = is_fair && !each.peer.rounds.empty() && latency > 0;
    row.push_back(has_ratio ? absl::StrFormat(
                                  "%.3gx", Median(each.peer, &BenchRound::median_seconds) / latency)
                            : "-");
  }
  std::string text = absl::StrCat(Printable(SettingsText(report.settings)),
                                  "\nPeer: ", Printable(report.peer), "\n\n");
  if (rows.size() > 1) {
    absl::StrAppend(
        &text, TableText(rows),
        "Medians over fresh processes, +- half of the range between the quartiles.\n\n");
  }
  for (const std::string& note : report.notes) remarks.push_back("note: " + note);
  for (const std::string& remark : remarks) absl::StrAppend(&text, Printable(remark, 400), "\n");
  if (report.comparison) text += RenderComparison(*report.comparison);
  const char* verdict = report.Failed() ? "FAIL" : report.WhyIncomplete() ? "INCOMPLETE" : "PASS";
  return absl::StrCat(text, verdict, ": timed ", Counted(rows.size() - 1, "workload"), ". See ",
                      out_dir, "/bench.json\n");
}

}  // namespace delcheck
