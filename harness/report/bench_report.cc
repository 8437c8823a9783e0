#include "harness/report/bench_report.h"

#include <algorithm>
#include <cmath>
#include <exception>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/json_fields.h"
#include "base/json_text.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/result_json.h"
#include "harness/report/settings_json.h"
#include "nlohmann/json.hpp"

namespace delcheck {

using nlohmann::json;

constexpr int kBenchFormat = 1;

constexpr std::pair<const char*, double BenchRound::*> kFigures[] = {
    {"compile_seconds", &BenchRound::compile_seconds},
    {"first_run_seconds", &BenchRound::first_run_seconds},
    {"latency_seconds", &BenchRound::median_seconds},
    {"fastest_seconds", &BenchRound::fastest_seconds},
    {"memory_bytes", &BenchRound::memory_bytes}};

template <typename Visit>
void Fields(BenchRound& round, Visit& field) {
  for (const auto& [name, figure] : kFigures) {
    field.Required(name, round.*figure);
    if (!std::isfinite(round.*figure) || round.*figure < 0)
      throw std::invalid_argument(absl::StrCat("'", name, "' should be an amount"));
  }
}

template <typename Visit>
void Fields(BenchSide& side, Visit& field) {
  field("outcome", side.outcome);
  field("why", side.why);
  field("nodes_on_cpu", side.nodes_on_cpu);
  field("rounds", side.rounds);
  if (side.rounds.empty()) return;
  for (const auto& [name, figure] : kFigures) {
    const std::vector<double> values = side.Values(figure);
    field.Derived(name, {{"median", Quantile(values, 0.5)},
                         {"lower_quartile", Quantile(values, 0.25)},
                         {"upper_quartile", Quantile(values, 0.75)}});
  }
}

template <typename Visit>
void Fields(BenchWorkload& workload, Visit& field) {
  field.Required("id", workload.id);
  field("digest", workload.digest);
  field.Required("delegate", workload.delegate);
  field("peer", workload.peer);
}

template <typename Visit>
void Fields(BenchReport& report, Visit& field) {
  field.Derived("format", kBenchFormat);
  field("settings", report.settings);
  field("provenance", report.provenance);
  field("peer", report.peer);
  field("peer_is_cpu", report.peer_is_cpu);
  field("cpu_nodes_are_slow", report.cpu_nodes_are_slow);
  field.Required("workloads", report.workloads);
  field("notes", report.notes);
  field("partial", report.partial);
  field("comparison", report.comparison);
  field.Derived("verdict", report.Failed()          ? "fail"
                           : report.WhyIncomplete() ? "incomplete"
                                                    : "pass");
}

std::vector<double> BenchSide::Values(double BenchRound::* figure) const {
  std::vector<double> values;
  values.reserve(rounds.size());
  for (const BenchRound& round : rounds) values.push_back(round.*figure);
  return values;
}

bool BenchReport::Failed() const {
  const auto count = [this](Outcome outcome) {
    return absl::c_count_if(workloads,
                            [=](auto& each) { return each.delegate.outcome == outcome; });
  };
  return count(Outcome::kFailed) > 0 || count(Outcome::kDeclined) == workloads.size() ||
         (comparison && !comparison->worse.empty());
}

std::optional<std::string> BenchReport::WhyIncomplete() const {
  if (partial) return "interrupted; bench.json is partial";
  for (const BenchWorkload& each : workloads) {
    if (each.delegate.outcome == Outcome::kNotRun || each.delegate.outcome == Outcome::kUnjudged)
      return Printable(absl::StrCat(each.id, " was not checked: ", each.delegate.why), 400);
  }
  if (is_inconclusive) return "nothing was measured often enough in both runs to compare them";
  return std::nullopt;
}

double Quantile(std::vector<double> values, double share) {
  absl::c_sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  const double above = values[std::min(below + 1, values.size() - 1)];
  return values[below] + (place - static_cast<double>(below)) * (above - values[below]);
}

std::string RenderBenchJson(const BenchReport& report) {
  BenchReport copy = report;  // Fields() hands out references that may be written through.
  return JsonText(JsonWriter::Write(copy), 2) + "\n";
}

absl::StatusOr<BenchReport> ReadBenchReport(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path, 64 << 20));
  try {
    const json in = json::parse(file);
    if (!in.is_object() || !in.contains("workloads") || !in.contains("format") ||
        !in["format"].is_number_integer())
      return InvalidInput(path, ": it is no bench.json of delcheck");
    if (in["format"] != kBenchFormat) {
      return InvalidInput(path, ": it has format ", in["format"].dump(),
                          ", and this delcheck reads only ", kBenchFormat);
    }
    BenchReport report;
    JsonReader(in, "").Read(report);
    return report;
  } catch (const std::exception& error) {
    return InvalidInput(path, ": ", Printable(error.what(), 200));
  }
}

}  // namespace delcheck
