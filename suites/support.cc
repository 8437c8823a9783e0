#include "suites/support.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "graphs/catalog.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/profile.h"
#include "suites/sizes.h"

namespace delcheck {
namespace {

constexpr int kHighestRank = 8;
// Cases draw their options freely, so a value that fewer of them share may be a coincidence.
constexpr int64_t kLeastCasesForOption = 3;
// A limit is named only if chance alone would have all of its cases declined more rarely than this.
constexpr double kChance = 0.1;

// In order of preference: of two that account for the same cases, the earlier one is named.
using Properties = std::vector<std::string>;

struct Offer {
  std::string id;
  Properties operands;  // Their shapes, types and sources.
  Properties options;
};

using Aspect = Properties Offer::*;

bool IsPresent(const TensorRecipe& input) {
  return input.source != Source::kOmitted && input.source != Source::kAbsent;
}

void AddShapeProperties(const std::vector<TensorRecipe>& inputs, Properties& properties) {
  const auto data = std::find_if(inputs.begin(), inputs.end(), [](const TensorRecipe& input) {
    return IsPresent(input) && input.data.kind != Data::Kind::kGiven;
  });
  if (data == inputs.end()) return;
  int rank = 0;
  for (const TensorRecipe& input : inputs) {
    if (IsPresent(input)) rank = std::max(rank, static_cast<int>(input.shape.size()));
  }
  for (int below = 0; below < rank; ++below)
    properties.push_back(absl::StrCat("rank above ", below));
  for (int above = kHighestRank; above > rank; --above) {
    properties.push_back(absl::StrCat("rank below ", above));
  }
  if (data->shape.size() > 1 && data->shape.front() > 1) properties.emplace_back("batch above 1");
  if (inputs.size() == 2 && data == inputs.begin() && inputs[0].type == inputs[1].type &&
      inputs[1].source != Source::kRepeat && inputs[0].shape != inputs[1].shape) {
    properties.emplace_back("inputs of different shapes");
  }
}

void AddOperandProperties(const TensorRecipe& input, Properties& properties) {
  const auto add = [&](const std::string& property) {
    properties.push_back(absl::StrCat("'", input.name, "' ", property));
  };
  if (!IsPresent(input)) return add("left out");
  if (input.source == Source::kRepeat) return add("repeating the first input");
  const bool varies = input.source == Source::kRuntime || input.source == Source::kVariable;
  add(varies ? "not constant" : "constant");
  if (input.source == Source::kFp16) add("stored as fp16");
  if (input.source == Source::kSparse) add("behind DENSIFY");
  if (input.source == Source::kSparseDirect) add("sparse");
  add("of type " + TypeName(input.type));
  const bool per_channel =
      input.scaling.kind == Scaling::Kind::kPerChannel && input.shape.at(input.scaling.index) > 1;
  add(per_channel ? "quantized per channel" : "not quantized per channel");
  if (input.data.kind != Data::Kind::kGiven) return;
  const std::vector<double>& values = input.data.values;
  if (absl::c_any_of(values, [](double value) { return value < 0; })) add("negative");
  if (absl::c_any_of(values, [](double value) { return value != 1; })) add("other than 1");
}

Properties OperandProperties(const OperatorCase& definition) {
  Properties properties;
  AddShapeProperties(definition.inputs, properties);
  for (const TensorRecipe& input : definition.inputs) AddOperandProperties(input, properties);
  for (const OutputRecipe& output : definition.outputs) {
    properties.push_back("an output of type " + TypeName(output.type));
  }
  return properties;
}

bool PoolSkipsInputs(const OperatorCase& definition) {
  const TfLiteBuiltinOperator op = definition.op;
  if (op != kTfLiteBuiltinMaxPool2d && op != kTfLiteBuiltinAveragePool2d &&
      op != kTfLiteBuiltinL2Pool2d) {
    return false;
  }
  const auto pool = definition.options.As<TfLitePoolParams>();
  return pool.stride_height > pool.filter_height || pool.stride_width > pool.filter_width;
}

// `names` are those of the options that any case of the operator and type sets.
Properties OptionProperties(const OperatorCase& definition, std::set<std::string> names) {
  Properties properties;
  if (PoolSkipsInputs(definition)) properties.emplace_back("a stride above the filter's size");
  for (const OptionText& option : DescribeOptions(definition.op, definition.options)) {
    properties.push_back(absl::StrCat(option.name, "=", option.value));
    properties.push_back(absl::StrCat("any ", option.name, " but the default"));
    names.erase(option.name);
  }
  for (const std::string& name : names) properties.push_back("the default " + name);
  return properties;
}

bool Has(const Offer& offer, Aspect aspect, const std::string& property) {
  return absl::c_linear_search(offer.*aspect, property);
}

// The property outside `accepted` that most of the declined cases have. Its count is 0 if none is.
Limit WidestLimit(const std::vector<Offer>& declined, Aspect aspect,
                  std::set<std::string> accepted) {
  Limit widest;
  for (const Offer& offer : declined) {
    for (const std::string& property : offer.*aspect) {
      if (!accepted.insert(property).second) continue;
      const int64_t cases = absl::c_count_if(
          declined, [&](const Offer& each) { return Has(each, aspect, property); });
      if (cases > widest.cases) widest = {property, cases};
    }
  }
  return widest;
}

// Accounts for the declined cases with few limits, by always taking the widest. Operands come
// first, since the few cases with a rare operand often share an option by chance.
void FindLimits(const std::vector<Offer>& claimed, std::vector<Offer> declined, SupportRow& row) {
  if (claimed.empty()) return;
  const auto is_no_chance = [&](const Limit& limit) {
    const auto count = static_cast<double>(declined.size());
    const double share_declined = count / (count + static_cast<double>(claimed.size()));
    return std::pow(share_declined, static_cast<double>(limit.cases)) < kChance;
  };
  // A rare operand stands out only once the options have accounted for their cases.
  for (const Aspect aspect : {&Offer::operands, &Offer::options, &Offer::operands}) {
    std::set<std::string> accepted;
    for (const Offer& offer : claimed)
      accepted.insert((offer.*aspect).begin(), (offer.*aspect).end());
    const int64_t least = aspect == &Offer::options ? kLeastCasesForOption : 1;
    while (true) {
      const Limit limit = WidestLimit(declined, aspect, accepted);
      if (limit.cases < least || !is_no_chance(limit)) break;
      const auto accounted = [&](const Offer& offer) { return Has(offer, aspect, limit.property); };
      declined.erase(std::remove_if(declined.begin(), declined.end(), accounted), declined.end());
      row.limits.push_back(limit);
    }
  }
  for (const Offer& offer : declined) row.unexplained.push_back(offer.id);
}

// By case id.
std::map<std::string, OperatorCase> OrdinaryCases(const SuiteRequest& request) {
  std::map<std::string, OperatorCase> cases;
  for (const TfLiteBuiltinOperator op : request.ops.empty() ? OperatorsWithCases() : request.ops) {
    for (NamedCase& named : CasesOf(op, request.level)) {
      if (!named.definition.extreme) cases["numeric/" + named.name] = std::move(named.definition);
    }
  }
  return cases;
}

SupportRow Summarize(const std::vector<const CaseResult*>& results,
                     const std::map<std::string, OperatorCase>& definitions) {
  SupportRow row{results.front()->label.op, results.front()->label.type};
  std::set<std::string> option_names;
  for (const CaseResult* result : results) {
    const OperatorCase& definition = definitions.at(result->label.id);
    for (const OptionText& option : DescribeOptions(definition.op, definition.options)) {
      option_names.insert(option.name);
    }
  }
  std::vector<Offer> claimed;
  std::vector<Offer> declined;
  for (const CaseResult* result : results) {
    const OperatorCase& definition = definitions.at(result->label.id);
    const Offer offer{result->label.id, OperandProperties(definition),
                      OptionProperties(definition, option_names)};
    if (result->outcome == Outcome::kPassed) claimed.push_back(offer);
    if (result->outcome == Outcome::kDeclined) declined.push_back(offer);
    row.failed += result->outcome == Outcome::kFailed;
    row.not_run += result->outcome == Outcome::kNotRun;
  }
  row.claimed = static_cast<int64_t>(claimed.size());
  row.declined = static_cast<int64_t>(declined.size());
  FindLimits(claimed, std::move(declined), row);
  return row;
}

}  // namespace

std::vector<PlannedCase> PlanOffers(const std::vector<PlannedCase>& numeric,
                                    const SuiteRequest& request) {
  const std::map<std::string, OperatorCase> definitions = OrdinaryCases(request);
  std::vector<PlannedCase> plan;
  for (const PlannedCase& planned : numeric) {
    if (definitions.count(planned.label.id) > 0) plan.push_back(planned);
  }
  return ApplyOnly(std::move(plan));
}

std::vector<PlannedCase> ApplyOnly(std::vector<PlannedCase> plan) {
  for (PlannedCase& planned : plan) {
    planned.build = [build = std::move(planned.build)]() -> absl::StatusOr<Case> {
      DELCHECK_ASSIGN_OR_RETURN(Case test_case, build());
      test_case.steps = {Step::Apply()};
      return test_case;
    };
  }
  return plan;
}

std::vector<PlannedCase> PlanLargestSizes(const std::vector<SupportRow>& rows,
                                          const SuiteRequest& request) {
  Profile profile;
  for (const SupportRow& row : rows) {
    if (row.claimed > 0)
      profile.claimed_cases.push_back({row.op, row.type, {ParseOperatorName(row.op).value()}});
  }
  std::map<std::string, PlannedCase> largest;
  for (PlannedCase& planned : PlanSizes(request, profile)) {
    if (planned.label.op.empty()) continue;
    PlannedCase& kept = largest[LadderOf(planned.label.id)];
    const auto value = [](const PlannedCase& each) {
      return std::pair(each.label.id.size(), each.label.id);
    };
    if (value(planned) > value(kept)) kept = std::move(planned);
  }
  std::vector<PlannedCase> plan;
  plan.reserve(largest.size());
  for (auto& [ladder, planned] : largest) plan.push_back(std::move(planned));
  return plan;
}

void AddSizeLimits(const std::vector<CaseResult>& results, std::vector<SupportRow>& rows) {
  const std::vector<ClaimEdge> edges = EdgesOf(results);
  for (SupportRow& row : rows) {
    const auto is_of_row = [&row](const ClaimEdge& edge) {
      return edge.label.op == row.op && edge.label.type == row.type;
    };
    for (const ClaimEdge& edge : edges) {
      // "height-strided" says nothing new if "height" has the same limit.
      const auto implies = [&](const ClaimEdge& other) {
        return is_of_row(other) && other.value == edge.value &&
               absl::StartsWith(edge.size, other.size + "-");
      };
      if (!is_of_row(edge) || absl::c_any_of(edges, implies)) continue;
      row.limits.push_back(
          {absl::StrCat(absl::StrReplaceAll(edge.size, {{"-", " "}}), " above ", edge.value)});
    }
  }
}

std::vector<SupportRow> SummarizeOffers(const std::vector<CaseResult>& results,
                                        const SuiteRequest& request) {
  const std::map<std::string, OperatorCase> definitions = OrdinaryCases(request);

  std::map<std::pair<std::string, std::string>, std::vector<const CaseResult*>> families;
  for (const CaseResult& result : results) {
    families[{result.label.op, result.label.type}].push_back(&result);
  }
  std::vector<SupportRow> rows;
  for (const auto& [key, family] : families) rows.push_back(Summarize(family, definitions));
  return rows;
}

}  // namespace delcheck
