// Habits of real delegates that look suspicious and are legal.
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <numeric>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "interpreter_shim/abi/tensor_parts.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/control_edges.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"
#include "simple_delegate/simple_delegate.h"

namespace delcheck {
namespace fake {
namespace {

using Terms = std::vector<float>;

float SumForwards(const Terms& terms) { return absl::c_accumulate(terms, 0.0F); }

float SumBackwards(const Terms& terms) {
  return std::accumulate(terms.rbegin(), terms.rend(), 0.0F);
}

float SumInLanes(const Terms& terms) {
  std::array<float, 8> lanes{};
  for (size_t i = 0; i < terms.size(); ++i) lanes[i % lanes.size()] += terms[i];
  return absl::c_accumulate(lanes, 0.0F);
}

float SumInPairs(const Terms& terms) {
  Terms sums = terms;
  for (size_t gap = 1; gap < sums.size(); gap *= 2) {
    for (size_t i = 0; i + gap < sums.size(); i += 2 * gap) sums[i] += sums[i + gap];
  }
  return sums.empty() ? 0 : sums[0];
}

template <float (*kSum)(const Terms&)>
void SumWith(NodeRun& run) {
  RedoSums(run, kSum);
}

// Redoes the scaling of an 8-bit node's integer accumulators. `kScale` gives whole output steps.
template <double (*kScale)(double accumulator, double multiplier)>
void RequantizeWith(NodeRun& run) {
  if (!HasWeights(run.step) || !IsFullyQuantized(run) || OutputIs(run, kTfLiteInt16)) return;
  const double input_scale = run.call.input(0).quantization.scales[0];
  const std::vector<float>& weight_scales = run.call.input(1).quantization.scales;
  std::vector<double>& values = run.results[0].values;
  for (size_t i = 0; i < values.size(); ++i) {
    // Another quirk may have rounded it already, and two schemes in a row are not legal.
    if (values[i] == std::round(values[i] / OutputStep(run)) * OutputStep(run)) continue;
    const double unit = input_scale * weight_scales[i % weight_scales.size()];
    values[i] = kScale(values[i] / unit, unit / OutputStep(run)) * OutputStep(run);
  }
}

// A multiplication by a mantissa in [0.5, 1), then a right shift, and each rounds.
double RoundTwice(double accumulator, double multiplier) {
  int exponent = 0;
  std::frexp(multiplier, &exponent);
  const int shift = std::max(0, -exponent);
  return std::round(
      std::ldexp(std::floor(std::ldexp(accumulator * multiplier, shift) + 0.5), -shift));
}

double MultiplyInFloat32(double accumulator, double multiplier) {
  return std::nearbyint(static_cast<float>(accumulator) * static_cast<float>(multiplier));
}

void FlushSubnormals(NodeRun& run) {
  if (!OutputIs(run, kTfLiteFloat32) || FindKernel(run.step.op)->moves_data) return;
  ChangeEach(run.results[0].values, [](double value) {
    return std::abs(value) < std::numeric_limits<float>::min() ? 0 : value;
  });
}

// Arithmetic on the result of other arithmetic gets it as it was before it was stored.
struct FusesWithoutRounding : Habit {
  void BeforeNode(Partition& /*partition*/, NodeRun& run) override {
    for (int i = 0; IsArithmetic(run.step) && i < 2; ++i) {
      const auto found = unrounded.find(run.step.inputs[i]);
      if (found != unrounded.end()) run.Edit(i).values = found->second;
    }
  }
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    if (!IsArithmetic(run.step) || !OutputIs(run, kTfLiteFloat32)) return;
    const Result& result = run.results[0];
    ChangeEach(unrounded[run.step.outputs[0]] = result.values,
               [&](double value) { return std::clamp(value, result.lowest, result.highest); });
  }
  std::map<int, std::vector<double>> unrounded;
};

struct OverReads : Habit {
  void AfterInvoke(Partition& partition) override {
    // An application's own buffer promises no such room.
    for (const int index : partition.RuntimeInputs()) {
      const TfLiteTensor& input = partition.tensor(index);
      if (input.bytes > 0 && input.allocation_type != kTfLiteCustom) {
        Touch(input.data.uint8 + input.bytes, kTensorSlackBytes);
      }
    }
  }
};

struct CompilesLazily : Habit {
  absl::Status OnInit(Partition& partition) override {
    partition.compiles_lazily = true;
    return absl::OkStatus();
  }
};

struct SetsUpOncePerProcess : Habit {
  void AfterInvoke(Partition& /*partition*/) override {
    static const auto* const table = new std::vector<float>(1 << 16);
    [[maybe_unused]] static const int device = open("/dev/null", O_RDONLY | O_CLOEXEC);
    Touch(table->data(), sizeof(float));
  }
};

struct RefusesSecondThread : Habit {
  absl::Status OnInit(Partition& /*partition*/) override {
    owner = std::this_thread::get_id();
    return absl::OkStatus();
  }
  absl::Status OnInvoke(Partition& /*partition*/, Operands& /*inputs*/) override {
    if (std::this_thread::get_id() == owner) return absl::OkStatus();
    return absl::FailedPreconditionError("invoke must run on the thread that applied the delegate");
  }
  std::thread::id owner;
};

struct QueriesPlanInInit : Habit {
  absl::Status OnInit(Partition& partition) override {
    return ReadPlan(partition.context).status();
  }
};

struct ReadsEveryTensor : Habit {
  absl::Status OnClaim(Claim& claim) override {
    for (size_t i = 0; i < claim.context->tensors_size; ++i) {
      const TfLiteTensor& tensor = claim.context->tensors[i];
      if (tensor.name != nullptr) Touch(tensor.name, std::strlen(tensor.name));
      if (tensor.data.data != nullptr) Touch(tensor.data.data, tensor.bytes);
    }
    return absl::OkStatus();
  }
};

struct AddsTensors : Habit {
  absl::Status OnInit(Partition& partition) override {
    int first = 0;
    return CheckHostCall(partition.context->AddTensors(partition.context, 2, &first), "AddTensors");
  }
};

struct ClaimsUntidily : Habit {
  absl::Status OnClaim(Claim& claim) override {
    absl::c_reverse(claim.nodes);
    if (!claim.nodes.empty()) claim.nodes.push_back(claim.nodes.front());
    return absl::OkStatus();
  }
};

struct ReplacesInTwoCalls : Habit {
  absl::Status OnClaim(Claim& claim) override {
    // Control edges name positions in the plan, which the first replacement may reorder.
    const char* edges = nullptr;
    size_t bytes = 0;
    if (claim.nodes.empty() || claim.context->GetModelMetadata(claim.context, kControlEdgesMetadata,
                                                               &edges, &bytes) == kTfLiteOk) {
      return absl::OkStatus();
    }
    // The node stays in the claim: one that has left the plan is ignored.
    return Replace(claim.context, SimpleDelegate::FakeFusedRegistration(),
                   {*absl::c_max_element(claim.nodes)}, claim.delegate);
  }
};

struct LogsProgress : Habit {
  absl::Status OnClaim(Claim& claim) override {
    claim.context->ReportError(claim.context, "INFO: claiming %zu of %zu nodes", claim.nodes.size(),
                               claim.plan.size());
    return absl::OkStatus();
  }
};

std::vector<FakeQuirk> Quirks() {
  return {
      {"float32-sums", Make<RewritesResults<SumWith<SumForwards>>>,
       "CONV_2D and FULLY_CONNECTED accumulate in float32, first term first."},
      {"backward-sums", Make<RewritesResults<SumWith<SumBackwards>>>,
       "They accumulate in float32, starting from the bias and the last term."},
      {"pairwise-sums", Make<RewritesResults<SumWith<SumInPairs>>>,
       "They accumulate in float32, as a tree."},
      {"vector-sums", Make<RewritesResults<SumWith<SumInLanes>>>,
       "They accumulate in eight float32 lanes."},
      {"double-rounding", Make<RewritesResults<RequantizeWith<RoundTwice>>>,
       "Requantization rounds after the multiplication, and again after the shift."},
      {"float-requantization", Make<RewritesResults<RequantizeWith<MultiplyInFloat32>>>,
       "Requantization multiplies in float32, and rounds ties to even."},
      {"flushes-subnormals", Make<RewritesResults<FlushSubnormals>>,
       "Subnormal float32 results become zero."},
      {"fuses-without-rounding", Make<FusesWithoutRounding>,
       "Consecutive float32 arithmetic is not rounded in between."},
      {"over-reads", Make<OverReads>, "The 16 bytes after each input are read."},
      {"lazy-compile", Make<CompilesLazily>,
       "Constants are read, and the partition compiled, in the first run."},
      {"one-time-setup", Make<SetsUpOncePerProcess>,
       "A table and a descriptor are made at first use, and kept for the life of the process."},
      {"refuses-second-thread", Make<RefusesSecondThread>,
       "A run on another thread than init's fails with a message."},
      {"queries-plan-in-init", Make<QueriesPlanInInit>, "init asks for the execution plan."},
      {"reads-every-tensor", Make<ReadsEveryTensor>,
       "Prepare reads the name of every tensor, and the data of each that has any."},
      {"adds-tensors", Make<AddsTensors>, "init adds two tensors, which it never uses."},
      {"untidy-claim", Make<ClaimsUntidily>,
       "The claim lists its nodes backwards, and one of them twice."},
      {"two-replacements", Make<ReplacesInTwoCalls>,
       "Prepare replaces its last node in a call of its own."},
      {"logs-progress", Make<LogsProgress>,
       "Prepare writes a line through ReportError, and succeeds."},
  };
}

}  // namespace
}  // namespace fake

const std::vector<FakeQuirk>& AllQuirks() {
  static const auto* const quirks = [] {
    auto* all = new std::vector<FakeQuirk>(fake::Quirks());
    absl::c_copy(fake::CompilerQuirks(), std::back_inserter(*all));
    return all;
  }();
  return *quirks;
}

}  // namespace delcheck
