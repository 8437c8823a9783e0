#include "harness/judge/spread.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/compare.h"
#include "harness/judge/oracle.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// In each noisy run, the chance that an error points upward. Legal errors may all lean one way.
constexpr double kUpwardChances[] = {0.5, 1, 0};
constexpr int kUsualRuns = 3;

// A noisy run already has the largest legal error in every element, so this only covers the luck of
// the signs. An RMS that a few elements decide is no average, so a near miss gets more runs.
constexpr double kMargin = 4;

constexpr int kMostRuns = 12;
constexpr double kBeyondLuck = 32;

// Over the elements that the reference has finite.
double RmsDistance(const std::vector<double>& reference, const std::vector<double>& other) {
  if (reference.size() != other.size()) return kInfinity;
  double squares = 0;
  for (size_t i = 0; i < reference.size(); ++i) {
    if (std::isfinite(reference[i]))
      squares += (other[i] - reference[i]) * (other[i] - reference[i]);
  }
  if (std::isnan(squares)) return kInfinity;
  return squares == 0 ? 0 : std::sqrt(squares / static_cast<double>(reference.size()));
}

double Rms(const std::vector<double>& values) {
  return RmsDistance(values, std::vector<double>(values.size()));
}

// Empty if it has not the bytes that its shape needs.
std::vector<double> RealValues(const TensorFormat& tensor, const Array& array) {
  if (array.bytes.size() != ByteCount(array.type, ElementCount(array.shape))) return {};
  const TensorFormat format = {array.type, array.shape, tensor.quantization};
  return LoadOperand(format, array.bytes.data(), /*is_constant=*/false).values;
}

double NonzeroShare(const std::vector<double>& a, const std::vector<double>& b) {
  double count = 0;
  for (size_t i = 0; i < a.size(); ++i) count += a[i] != 0 || b[i] != 0 ? 1 : 0;
  return count == 0 ? 1 : count / static_cast<double>(a.size());
}

void Correlate(const Operand& expected, const std::vector<double>& actual, Deviation& deviation) {
  const std::vector<double>& values = expected.values;
  if (values.size() < 2 || IsPlain(expected)) return;
  const double cosine = absl::c_inner_product(values, actual, 0.0) /
                        (Rms(values) * Rms(actual) * static_cast<double>(values.size()));
  if (std::isfinite(cosine)) deviation.cosine = cosine;
  if (expected.shape.empty() || expected.shape.back() != values.size()) return;
  deviation.same_top =
      values[absl::c_max_element(actual) - actual.begin()] == *absl::c_max_element(values);
}

// Another sign may be outside the next operator's domain.
double Moved(double value, double by) {
  return value >= 0 ? std::max(value + by, 0.0) : value + by;
}

// Whether the smallest change of an input can change the result by more than its rounding.
bool Jumps(const Model& model, const Graph& graph, const Node& node) {
  for (const int callee : SubgraphsCalledBy(node)) {
    const Graph& called = model.graphs[callee];
    const auto jumps = [&](const Node& inner) { return Jumps(model, called, inner); };
    if (absl::c_any_of(called.nodes, jumps)) return true;
  }
  if (node.op == kTfLiteBuiltinCustom) return true;
  // t - t is 0 in every noisy run, but not if one t comes unrounded from a fused producer.
  if (node.op == kTfLiteBuiltinSub && node.inputs.front() == node.inputs.back()) return true;
  if (FindKernel(node.op) == nullptr || node.op == kTfLiteBuiltinShape) return false;
  constexpr TfLiteBuiltinOperator kSteps[] = {
      kTfLiteBuiltinFloor,    kTfLiteBuiltinCeil,     kTfLiteBuiltinRound,    kTfLiteBuiltinSign,
      kTfLiteBuiltinFloorDiv, kTfLiteBuiltinFloorMod, kTfLiteBuiltinFakeQuant};
  const auto is_real = [&graph](int tensor) {
    return tensor >= 0 && !IsPlain(graph.tensors[tensor]);
  };
  return absl::c_any_of(node.inputs, is_real) &&
         (absl::c_linear_search(kSteps, node.op) || !absl::c_all_of(node.outputs, is_real));
}

class Spread {
 public:
  Spread(const Case& test_case, const Observation& observation, const Arithmetic& arithmetic)
      : case_(test_case), observation_(observation), arithmetic_(arithmetic) {
    for (size_t i = 0; i < graph().outputs.size(); ++i) positions_.emplace(graph().outputs[i], i);
    for (int node = 0; node < graph().nodes.size(); ++node) {
      for (const int output : graph().nodes[node].outputs) writers_[output] = node;
    }
  }

  absl::StatusOr<std::vector<Deviation>> Measure(Limits limits) && {
    const absl::Status ran = Play([](Operand& /*result*/) {},
                                  [this](int step, int tensor, Operand& value) {
                                    if (const Array* actual = Actual(step, tensor))
                                      HoldAgainstBounds(step, tensor, *actual, value);
                                  });
    // What follows a wrong value, such as an index, may not run, and needs no limit.
    const auto wrong = absl::c_find_if(deviations_, [](auto& each) { return !each.fault.empty(); });
    if (wrong == deviations_.end()) DELCHECK_RETURN_IF_ERROR(ran);
    if (limits == Limits::kNone) return std::move(deviations_);
    const auto wants_run = [this](const Deviation& each) {
      const bool is_near = each.error < kBeyondLuck * each.limit;
      return each.error > each.limit && runs_ < (is_near ? kMostRuns : kUsualRuns);
    };
    while ((limits == Limits::kAll && runs_ == 0) ||
           std::any_of(deviations_.begin(), wrong, wants_run))
      AddNoisyRun();
    for (auto each = deviations_.begin(); each != wrong; ++each) {
      if (each->error <= each->limit) continue;
      each->fault = absl::StrFormat(
          "has an RMS error of %.3g, and legal rounding explains at most %.3g. This limit is "
          "statistical.",
          each->error, each->limit);
    }
    return std::move(deviations_);
  }

 private:
  const Graph& graph() const { return case_.model.graphs.front(); }

  const Array* Actual(int step, int tensor) const {
    const auto position = positions_.find(tensor);
    if (position == positions_.end() || !IsNumeric(graph().tensors[tensor].type)) return nullptr;
    return &observation_.steps[step].outputs[position->second];
  }

  bool RepeatsEarlierRun(int step) const {
    for (int earlier = 0; earlier < step; ++earlier) {
      if (case_.steps[earlier].input_set == case_.steps[step].input_set &&
          observation_.steps[earlier].outputs == observation_.steps[step].outputs)
        return true;
    }
    return false;
  }

  // Takes the reference through the steps that the delegate took.
  absl::Status Play(std::function<void(Operand&)> alter,
                    const std::function<void(int, int, Operand&)>& watch) const {
    int now = 0;
    const Oracle::Hooks hooks = {std::move(alter),
                                 [&](int tensor, Operand& value) { watch(now, tensor, value); }};
    std::map<int, Oracle> oracles;  // By interpreter.
    for (; now < std::min(case_.steps.size(), observation_.steps.size()); ++now) {
      const Step& step = case_.steps[now];
      const StepResult& result = observation_.steps[now];
      if (step.kind == Step::Kind::kRestart) oracles.clear();
      if (step.kind == Step::Kind::kClose) oracles.erase(step.interpreter);
      Oracle& oracle =
          oracles.try_emplace(step.interpreter, case_.model, arithmetic_, hooks).first->second;
      if (ResetsVariables(step, result)) oracle.ResetVariables();
      if (!step.invokes() || result.status != kTfLiteOk ||
          result.outputs.size() != graph().outputs.size() ||
          (!has_state_ && RepeatsEarlierRun(now)))
        continue;
      DELCHECK_RETURN_IF_ERROR(oracle.Run(case_.input_sets[step.input_set]));
    }
    return absl::OkStatus();
  }

  const FloatGrid& WorkingGrid(const Operand& value) const {
    const FloatGrid& declared = StorageGrid(arithmetic_);
    return value.type == kTfLiteFloat16 && declared.roundoff < kFloat16Roundoff ? kFloat16Grid
                                                                                : declared;
  }

  // How far the value that a delegate goes on with may be from the one that it shows: it may keep
  // more precision inside, or compute it again as part of a fused reader.
  auto Slack(const Operand& value, const std::vector<double>& shown) const {
    constexpr double kRoundings = 4;
    const double share = IsFloat(value.type) ? kRoundings * WorkingGrid(value).roundoff : 0;
    return [share, least = StepOf(value) / 2 + share * Rms(shown)](double x) {
      return std::isfinite(x) ? least + share * std::abs(x) : 0;
    };
  }

  void HoldAgainstBounds(int step, int tensor, const Array& array, Operand& value) {
    Deviation& deviation = deviations_.emplace_back(Deviation{step, tensor, writers_.at(tensor)});
    std::vector<double> actual = RealValues(value, array);
    if (array.type != value.type || array.shape != value.shape ||
        actual.size() != value.values.size()) {
      deviation.error = kInfinity;
      deviation.fault =
          absl::StrFormat("is %s %s, but should be %s %s.", TypeName(array.type),
                          ShapeText(array.shape), TypeName(value.type), ShapeText(value.shape));
      return;
    }
    // A subnormal may be flushed, or handed on in place of a zero.
    const double tiny = IsFloat(value.type) ? WorkingGrid(value).smallest_normal : 0;
    deviation.error = RmsDistance(value.values, actual);
    // Most scores of a classifier are zero, and must not thin out the errors of the others.
    const double step_size = StepOf(value) * std::sqrt(NonzeroShare(value.values, actual));
    deviation.limit = std::max(step_size, tiny);
    deviation.plain = PlainError(Rms(value.values), step_size);
    Correlate(value, actual, deviation);

    // A code that was computed in a narrow float does not show an overflow.
    const bool may_hide_nan = IsQuantized(value) && arithmetic_.precision != Precision::kFp32;
    const auto slack = Slack(value, actual);
    value.radii.resize(actual.size());
    for (size_t i = 0; i < actual.size(); ++i) {
      const double exact = value.values[i];
      double& radius = value.radii[i];
      const double off = actual[i] == exact ? 0 : std::abs(actual[i] - exact);
      // The last term is for our own roundings.
      if (deviation.fault.empty() && std::isfinite(exact + radius) &&
          !(off <= radius + tiny + 0x1p-40 * (std::abs(exact) + radius))) {
        deviation.fault = absl::StrFormat(
            "is %.9g at [%s], but the exact result is %.9g, and legal rounding moves that by at "
            "most %.3g.",
            actual[i], absl::StrJoin(Coordinates(value.shape, static_cast<int64_t>(i)), ","), exact,
            radius);
      }
      // What may have overflowed stays unknown.
      if (may_hide_nan && !std::isfinite(radius)) {
        unknown_.insert(tensor);
        continue;
      }
      radius = std::isfinite(actual[i]) ? std::min(2 * slack(actual[i]), radius + off) : kInfinity;
    }
    if (AllZero(value.radii)) value.radii.clear();
    if (deviation.error > 0) centres_[{step, tensor}] = std::move(value.values);
    places_[{step, tensor}] = deviations_.size() - 1;
    value.values = std::move(actual);
  }

  // Moves each result by its whole error radius, and raises the limits to what comes of that.
  void AddNoisyRun() {
    const double chance = kUpwardChances[runs_ < kUsualRuns ? runs_ : 0];
    ++runs_;
    const auto sign = [&] { return random_.Chance(chance) ? 1 : -1; };
    bool bounded = true;  // Since the last node of the primary graph.
    const auto alter = [&](Operand& result) {
      // Another index may be out of range.
      const bool moves = !IsPlain(result);
      for (size_t i = 0; i < result.radii.size(); ++i) {
        const double radius = result.radii[i];
        bounded = bounded && std::isfinite(radius);
        if (moves && std::isfinite(radius))
          result.values[i] = Moved(result.values[i], sign() * radius);
      }
      result.radii = {};
    };
    const auto watch = [&](int step, int tensor, Operand& noisy) {
      if (!std::exchange(bounded, true)) unbounded_.insert(writers_.at(tensor));
      const auto place = places_.find({step, tensor});
      if (place == places_.end()) return;
      std::vector<double> actual = RealValues(noisy, *Actual(step, tensor));
      const auto centre = centres_.find({step, tensor});
      double& limit = deviations_[place->second].limit;
      limit = std::max(
          limit,
          kMargin * RmsDistance(centre == centres_.end() ? actual : centre->second, noisy.values));
      if (actual.size() != noisy.values.size()) return;
      const auto slack = Slack(noisy, actual);
      for (size_t i = 0; i < actual.size(); ++i) {
        // A clamped zero hides nothing.
        if (actual[i] != 0 || noisy.values[i] != 0)
          actual[i] = Moved(actual[i], sign() * slack(actual[i]));
      }
      noisy.values = std::move(actual);
    };
    const bool ran = Play(alter, watch).ok();
    const std::vector<bool> limitless = LimitlessNodes();
    for (Deviation& each : deviations_) {
      if (!ran || limitless[each.node]) each.limit = kInfinity;
    }
  }

  // Those where small errors need not stay small, and those that read them short of an output.
  std::vector<bool> LimitlessNodes() const {
    std::vector<bool> limitless(graph().nodes.size());
    const auto is_limitless = [&](int tensor) {
      return unknown_.count(tensor) > 0 ||
             (positions_.count(tensor) == 0 && writers_.count(tensor) > 0 &&
              limitless[writers_.at(tensor)]);
    };
    bool in_state = false;
    for (int round = 0; round < (has_state_ ? 2 : 1); ++round) {
      for (int i = 0; i < graph().nodes.size(); ++i) {
        const Node& node = graph().nodes[i];
        const bool shares_state = has_state_ && FindKernel(node.op) == nullptr;
        limitless[i] = unbounded_.count(i) > 0 || Jumps(case_.model, graph(), node) ||
                       absl::c_any_of(node.inputs, is_limitless) || (shares_state && in_state);
        in_state = in_state || (shares_state && limitless[i]);
      }
    }
    return limitless;
  }

  using Key = std::pair<int, int>;  // A step and a tensor.

  const Case& case_;
  const Observation& observation_;
  const Arithmetic& arithmetic_;
  const bool has_state_ = HasState(case_.model);
  std::map<int, size_t> positions_;  // Of the outputs, by tensor.
  std::map<int, int> writers_;       // By tensor.
  std::vector<Deviation> deviations_;
  std::map<Key, size_t> places_;                // In `deviations_`.
  std::map<Key, std::vector<double>> centres_;  // The reference's values, where they differ.
  std::set<int> unbounded_;                     // Nodes that may overflow.
  std::set<int> unknown_;                       // Outputs whose readers may have got a NaN.
  Random random_{0};
  int runs_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Deviation>> MeasureDeviations(const Case& test_case,
                                                         const Observation& observation,
                                                         const Arithmetic& arithmetic,
                                                         Limits limits) {
  return Spread(test_case, observation, arithmetic).Measure(limits);
}

Deviation Deviate(const Tensor& tensor, const Array& reference, const Array& other) {
  const Operand expected = {
      {reference.type, reference.shape, tensor.quantization}, false, RealValues(tensor, reference)};
  const std::vector<double> actual = RealValues(tensor, other);
  Deviation deviation;
  deviation.error = RmsDistance(expected.values, actual);
  deviation.plain = PlainError(Rms(expected.values), StepOf(expected));
  if (actual.size() == expected.values.size() && IsNumeric(reference.type))
    Correlate(expected, actual, deviation);
  return deviation;
}

double RmsDistance(const Tensor& tensor, const Array& reference, const Array& other) {
  return RmsDistance(RealValues(tensor, reference), RealValues(tensor, other));
}

}  // namespace delcheck
