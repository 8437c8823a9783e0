#include "harness/report/report_json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "harness/cases/case_json.h"
#include "harness/findings/text.h"
#include "interpreter_shim/model/files.h"
#include "interpreter_shim/model/status_macros.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using nlohmann::json;

constexpr int kReportFormat = 1;
constexpr int64_t kMaxReportBytes = 256 << 20;
// Far above any real count, and low enough that sums of counts cannot overflow.
constexpr uint64_t kMaxCount = uint64_t{1} << 40;

// Each struct names its fields once, for writing and for reading. A key that a file lacks keeps its
// default, so adding one needs no new format.

template <typename Visit>
void Fields(Tally& tally, Visit& field) {
  field("passed", tally.passed);
  field("failed", tally.failed);
  field("declined", tally.declined);
  field("known", tally.known);
  field("not_run", tally.not_run);
}

template <typename Visit>
void Fields(Mismatch& mismatch, Visit& field) {
  field("position", mismatch.coordinates);
  field("expected", mismatch.expected);
  field("lowest", mismatch.lowest);
  field("highest", mismatch.highest);
  field("actual", mismatch.actual);
  field("wrong_elements", mismatch.wrong_elements);
  field("elements", mismatch.elements);
}

template <typename Visit>
void Fields(GraphSketch::Tensor& tensor, Visit& field) {
  field("name", tensor.name);
  field("format", tensor.format);
  field("constant", tensor.constant);
  field("wrong", tensor.wrong);
}

template <typename Visit>
void Fields(GraphSketch::Node& node, Visit& field) {
  field("operator", node.op);
  field("options", node.options);
  field("inputs", node.inputs);
  field("outputs", node.outputs);
  field("partition", node.partition);
  field("other_delegate", node.other_delegate);
  field("index", node.index);
  field("blamed", node.blamed);
}

template <typename Visit>
void Fields(GraphSketch& graph, Visit& field) {
  field("tensors", graph.tensors);
  field("nodes", graph.nodes);
  field("outputs", graph.outputs);
  field("is_excerpt", graph.is_excerpt);
  field("partitions_unknown", graph.partitions_unknown);
}

template <typename Visit>
void Fields(ErrorMap& map, Visit& field) {
  field("shape", map.shape);
  field("along_axes", map.along_axes);
  field("grid", map.grid);
  field("row_axis", map.row_axis);
  field("before_reduction", map.before_reduction);
}

template <typename Visit>
void Fields(Finding& finding, Visit& field) {
  field.Required("rule", finding.rule);
  field.Required("severity", finding.severity);
  field("node", finding.node);
  field("tensor", finding.tensor);
  field("step", finding.step);
  field("message", finding.message);
  field("detail", finding.detail);
  field("log", finding.log);
  field("mismatch", finding.mismatch);
}

template <typename Visit>
void Fields(CaseResult& result, Visit& field) {
  field.Required("case", result.label.id);
  field("operator", result.label.op);
  field("type", result.label.type);
  field.Required("outcome", result.outcome);
  field("findings", result.findings);
  field("worker_died", result.worker_died);
}

template <typename Visit>
void Fields(ReportedFinding& reported, Visit& field) {
  Fields(reported.finding, field);
  field("operator", reported.label.op);
  field("operators", reported.operators);
  field("type", reported.label.type);
  field.Derived("count", reported.cases.size());
  field("case", reported.label.id);
  field("cases", reported.cases);
  field("confirmation", reported.confirmation);
  field("reproducer", reported.reproducer);
  field("replay", reported.replay);
  field("holds_user_data", reported.holds_user_data);
  field("reason", reported.reason);
  field("only_with", reported.only_with);
  field("passing_neighbour", reported.passing_neighbour);
  field("graph", reported.graph);
  field("error_map", reported.error_map);
}

template <typename Visit>
void Fields(NodeResult& node, Visit& field) {
  field("index", node.index);
  field("operator", node.op);
  field("partition", node.partition);
  field("outcome", node.outcome);
  field("reason", node.reason);
  field("error_share", node.error_share);
}

template <typename Visit>
void Fields(ModelResult& model, Visit& field) {
  field("file", model.file);
  field("subgraph", model.subgraph);
  field("title", model.title);
  field("whole", model.whole);
  field("nodes", model.nodes);
}

template <typename Visit>
void Fields(EntryTally& tally, Visit& field) {
  field("line", tally.line);
  field("entry", tally.entry);
  field("is_claim", tally.is_claim);
  field("needed", tally.needed);
  field("matched", tally.matched);
  field("reached", tally.reached);
  field("hits", tally.hits);
  field("lost_case", tally.lost_case);
}

template <typename Visit>
void Fields(Comparison& comparison, Visit& field) {
  field("against", comparison.against);
  field("worse", comparison.worse);
  field("better", comparison.better);
  field("settings", comparison.settings);
}

template <typename Visit>
void Fields(DelegateSpec& spec, Visit& field) {
  field("name", spec.name);
  field("options", spec.options);
}

template <typename Visit>
void Fields(RunSettings& settings, Visit& field) {
  field("delegate", settings.delegate);
  field("host", settings.host);
  field("precision", settings.precision);
  field("allow", settings.allow);
  field("level", settings.level);
  field("seed", settings.seed);
  field("ops", settings.ops);
  field("selection", settings.selection);
  field("shard", settings.shard);
  field("shards", settings.shards);
}

// The report's "summary", which also holds the time.
struct Summary {
  Tally& tally;
  double& seconds;
};

template <typename Visit>
void Fields(Summary& summary, Visit& field) {
  Fields(summary.tally, field);
  field.Derived("cases", summary.tally.cases());
  field("seconds", summary.seconds);
}

template <typename Visit>
void Fields(Report& report, Visit& field) {
  Summary summary{report.summary, report.seconds};
  field.Derived("format", kReportFormat);
  field.Derived("verdict", report.Passed() && !report.partial ? "pass" : "fail");
  field("partial", report.partial);
  field("settings", report.settings);
  field.Required("summary", summary);
  field.Required("findings", report.findings);
  field("known_findings", report.known_findings);
  field("not_run_causes", report.not_run_causes);
  field("suites", report.suites);
  field.Required("operators", report.operators);
  field("models", report.models);
  field("stale_entries", report.stale_entries);
  field("lost_claims", report.lost_claims);
  field("grown_errors", report.grown_errors);
  field("entry_tallies", report.entry_tallies);
  field("baseline_update", report.baseline_update);
  field("comparison", report.comparison);
}

// In the order of each enum.
std::array<std::string, 2> NamesOf(Severity /*unused*/) { return {"warning", "error"}; }
std::array<std::string, 4> NamesOf(Confirmation /*unused*/) {
  return {"", "confirmed", "needs-earlier-cases", "intermittent"};
}
std::array<std::string, 5> NamesOf(Outcome /*unused*/) {
  return {"passed", "failed", "declined", "known", "not-run"};
}

class Writer {
 public:
  template <typename Value>
  static json Write(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      return NamesOf(value).at(static_cast<size_t>(value));
    } else if constexpr (std::is_integral_v<Value>) {
      return value;
    } else {
      Writer writer;
      Fields(value, writer);
      return std::move(writer.object_);
    }
  }

  // Empty text is null.
  template <typename Value>
  void operator()(const char* key, Value& value) {
    json& slot = object_[key] = Write(value);
    if (slot.is_string() && slot.get_ref<std::string&>().empty()) slot = nullptr;
  }
  template <typename Value>
  void Required(const char* key, Value& value) {
    (*this)(key, value);
  }
  void Derived(const char* key, json value) { object_[key] = std::move(value); }

 private:
  static json Write(std::string& text) { return text; }
  static json Write(Rule& rule) { return Describe(rule).id; }
  static json Write(std::pair<std::string, std::string>& pair) { return pair; }

  // JSON has no number for NaN or infinity, so those are the strings "nan", "inf" and "-inf".
  static json Write(double& number) {
    return std::isfinite(number) ? json(number) : json(absl::StrCat(number));
  }

  template <typename Value>
  static json Write(std::optional<Value>& value) {
    return value ? Write(*value) : json();
  }

  template <typename Value>
  static json Write(std::vector<Value>& values) {
    json array = json::array();
    for (Value& value : values) array.push_back(Write(value));
    return array;
  }

  template <typename Value>
  static json Write(std::map<std::string, Value>& table) {
    json object = json::object();
    for (auto& [name, value] : table) object[name] = Write(value);
    return object;
  }

  json object_ = json::object();
};

// Reads the value at one place of the file. Throws std::invalid_argument.
class Reader {
 public:
  Reader(const json& in, std::string path) : in_(in), path_(std::move(path)) {}

  template <typename Value>
  void Read(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      const auto names = NamesOf(value);
      const auto name = std::find(names.begin(), names.end(), Text());
      Expect(name != names.end(), "a name that this delcheck knows");
      value = static_cast<Value>(name - names.begin());
    } else if constexpr (std::is_integral_v<Value>) {
      const uint64_t most =
          std::is_same_v<Value, int64_t> ? kMaxCount : std::numeric_limits<Value>::max();
      Expect(in_.is_number_unsigned() && in_.get<uint64_t>() <= most, "a count or an index");
      value = in_.get<Value>();
    } else {
      Expect(in_.is_object(), "an object");
      Fields(value, *this);
    }
  }

  template <typename Value>
  void operator()(const char* key, Value& value) {
    if (const auto found = in_.find(key); found != in_.end() && !found->is_null()) {
      Member(key, *found).Read(value);
    }
  }
  template <typename Value>
  void Required(const char* key, Value& value) {
    static const json kAbsent;
    Member(key, in_.contains(key) ? in_[key] : kAbsent).Read(value);
  }
  void Derived(const char* /*key*/, const json& /*value*/) {}

 private:
  Reader Member(const std::string& key, const json& value) const {
    return {value, absl::StrCat(path_, path_.empty() ? "" : ".", key)};
  }

  void Expect(bool holds, const char* what) const {
    if (!holds) throw std::invalid_argument(absl::StrCat("'", path_, "' should be ", what));
  }

  std::string Text() const {
    Expect(in_.is_string(), "text");
    return in_.get<std::string>();
  }

  void Read(std::string& text) { text = Text(); }

  void Read(bool& flag) {
    Expect(in_.is_boolean(), "true or false");
    flag = in_.get<bool>();
  }

  void Read(double& number) {
    if (in_.is_number()) {
      number = in_.get<double>();
    } else {
      Expect(in_.is_string() && absl::SimpleAtod(Text(), &number), "a number");
    }
  }

  void Read(Rule& rule) {
    const std::optional<Rule> parsed = ParseRule(Text());
    Expect(parsed.has_value(), "a rule that this delcheck knows");
    rule = parsed.value_or(rule);
  }

  void Read(std::pair<std::string, std::string>& pair) {
    std::vector<std::string> texts;
    Read(texts);
    Expect(texts.size() == 2, "a key and a value");
    pair = {texts[0], texts[1]};
  }

  template <typename Value>
  void Read(std::optional<Value>& value) {
    value = Value();
    Read(*value);
  }

  template <typename Value>
  void Read(std::vector<Value>& values) {
    Expect(in_.is_array(), "a list");
    values.resize(in_.size(), Value{});
    for (size_t i = 0; i < values.size(); ++i) {
      Reader(in_[i], absl::StrCat(path_, "[", i, "]")).Read(values[i]);
    }
  }

  template <typename Value>
  void Read(std::map<std::string, Value>& table) {
    Expect(in_.is_object(), "an object");
    for (const auto& item : in_.items()) Member(item.key(), item.value()).Read(table[item.key()]);
  }

  const json& in_;
  std::string path_;
};

Report ReadOrThrow(const std::string& text) {
  const json in = json::parse(text);
  if (!in.is_object() || !in.contains("format") || !in["format"].is_number_integer()) {
    throw std::invalid_argument("it is no report.json of delcheck, since it states no format");
  }
  if (in["format"] != kReportFormat) {
    throw std::invalid_argument(absl::StrCat("it has format ", in["format"].dump(),
                                             ", and this delcheck reads only ", kReportFormat));
  }
  Report report;
  Reader(in, "").Read(report);
  return report;
}

}  // namespace

std::string RenderJson(const Report& report) {
  Report copy = report;  // Fields() hands out references that may be written through.
  return JsonText(Writer::Write(copy), 2) + "\n";
}

absl::StatusOr<Report> ParseReport(const std::string& text) {
  try {
    return ReadOrThrow(text);
  } catch (const json::exception& error) {
    return absl::InvalidArgumentError("it is not JSON in UTF-8: " + Printable(error.what(), 200));
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

std::string RenderCaseResult(CaseResult result) { return JsonText(Writer::Write(result)); }

std::optional<CaseResult> ParseCaseResult(const std::string& text) {
  try {
    CaseResult result;
    Reader(json::parse(text), "").Read(result);
    return result;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

absl::StatusOr<Report> ReadReport(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path, kMaxReportBytes));
  absl::StatusOr<Report> report = ParseReport(std::string(file.begin(), file.end()));
  if (report.ok()) return report;
  return absl::InvalidArgumentError(absl::StrCat(path, ": ", report.status().message()));
}

}  // namespace delcheck
