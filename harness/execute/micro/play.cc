#include "harness/execute/micro/play.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "harness/cases/variants.h"
#include "harness/execute/post_mortem.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/tflite_file.h"

namespace delcheck {
namespace {

using micro::Kind;

// How tflite-micro says that the arena is full. It returns the same status as for a refusal.
constexpr const char* kLackOfArena[] = {"Failed to allocate tail memory",
                                        "Failed to allocate temp memory", "Failed to resize buffer",
                                        "Too many buffers"};

// Room for all tensors at once, for a 64-bit sum beside each element, and for the bookkeeping.
uint64_t AmpleArena(const Model& model) {
  constexpr uint64_t kRecordBytes = 1 << 10;
  uint64_t bytes = 8 * kRecordBytes;
  for (const Graph& graph : model.graphs) {
    bytes += kRecordBytes * (graph.nodes.size() + graph.tensors.size());
    for (const Tensor& tensor : graph.tensors) {
      const int64_t elements = ElementCount(tensor.shape);
      bytes += ByteCount(tensor.type, elements) + ByteCount(kTfLiteInt64, elements);
    }
  }
  return bytes;
}

// At least as many as there are.
uint32_t ResourceVariables(const Model& model) {
  uint32_t count = 0;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) count += node.op == kTfLiteBuiltinVarHandle ? 1 : 0;
  }
  return count;
}

// The runtime infers no shapes: it believes the file.
bool StoresItsShapes(const Case& test_case) {
  const std::vector<Tensor>& stored = test_case.model.graphs.front().tensors;
  const auto made = Interpreter::Create(test_case.model);
  if (!made.ok() || (*made)->AllocateTensors() != kTfLiteOk) return true;
  bool depends_on_data = false;
  for (int i = 0; i < static_cast<int>(stored.size()); ++i) {
    const TfLiteTensor& tensor = *(*made)->tensor(i);
    if (!IsNumeric(tensor.type) || tensor.dims == nullptr) continue;
    if (tensor.allocation_type == kTfLiteDynamic) {
      depends_on_data = true;
    } else if (stored[i].shape != Shape(tensor.dims->data, tensor.dims->data + tensor.dims->size)) {
      return false;
    }
  }
  const auto agrees = [](const Array& value, const Tensor& tensor) {
    return value.type == kTfLiteNoType || value.shape == tensor.shape;
  };
  return !depends_on_data || absl::c_all_of(test_case.input_sets, [&](const auto& inputs) {
    const auto values = ReferenceTensors(test_case.model, inputs);
    return !values.ok() || absl::c_equal(*values, stored, agrees);
  });
}

std::optional<Finding> StrayWrite(Kind kind) {
  if (kind == Kind::kBeforeArena)
    return Finding{Rule::kWrotePastOutput, "the bytes before the arena were written to"};
  if (kind == Kind::kAfterArena)
    return Finding{Rule::kWrotePastOutput, "the bytes after the arena were written to"};
  if (kind == Kind::kIntoModel)
    return Finding{Rule::kWroteConstant, "the model, which may be in flash, was written to"};
  return std::nullopt;
}

// Each method that returns false has said why in the observation or in `line_fault_`.
class Player {
 public:
  Player(const Case& test_case, RunnerLink& link, const Deadline& deadline)
      : case_(test_case), link_(link), deadline_(deadline), file_(SerializeModel(case_.model)) {}

  absl::StatusOr<Observation> Play() && {
    if (file_.size() > link_.room_for_model()) {
      return NotObserved(NoRoom("the runner's buffer for models", link_.room_for_model()));
    }
    for (const Step& step : case_.steps) {
      if (!Perform(step)) break;
    }
    // Many kernels refuse a type only when they run, so a case that asks no more must run too.
    if (is_loaded_ && !has_run_ && !is_over_) Invoke(0);
    Unload();
    if (!line_fault_.ok()) return line_fault_;
    // After what a stray write has hit, no result counts.
    if (!seen_.findings.empty() || seen_.gap) seen_.steps.clear();
    return std::move(seen_);
  }

 private:
  bool Perform(const Step& step) {
    StepResult result;
    const bool closes = step.kind == Step::Kind::kClose || step.kind == Step::Kind::kRestart;
    if ((closes || step.applies_subject()) && !Unload()) return false;
    if (!closes && !is_loaded_) {
      if (!Load()) return false;
      for (int i = 0; i < static_cast<int>(case_.model.graphs.size()); ++i) {
        Claim& claim = result.claims.emplace_back(Claim{kSubjectSlot, i});
        claim.nodes.resize(case_.model.graphs[i].nodes.size());
        absl::c_iota(claim.nodes, 0);
      }
    }
    result.delegated = is_loaded_;
    if (step.invokes()) {
      std::optional<std::vector<Array>> outputs = Invoke(step.input_set);
      if (!outputs) return false;
      result.outputs = *std::move(outputs);
    }
    seen_.steps.push_back(std::move(result));
    return true;
  }

  bool Load() {
    const uint64_t ample = AmpleArena(case_.model);
    // The guards are nearer in a small arena, and it is filled sooner.
    for (uint64_t arena = std::min<uint64_t>(ample, link_.arena());; arena = link_.arena()) {
      Bytes request;
      AppendWord(request, arena);
      AppendWord(request, ResourceVariables(case_.model));
      request.insert(request.end(), file_.begin(), file_.end());
      const size_t logged = seen_.log.size();
      const std::optional<RunnerAnswer> answer =
          Ask(Kind::kLoad, request, "while the model loaded");
      is_loaded_ = answer.has_value();
      if (answer && answer->kind == Kind::kDone) return true;

      // A full arena may also end in a null pointer, and a build without error strings is silent.
      const std::string log = seen_.log.substr(logged);
      const bool is_full =
          absl::c_any_of(kLackOfArena,
                         [&](const char* sign) { return absl::StrContains(log, sign); }) ||
          (LastLines(log, 1).empty() && arena < ample);
      if (answer && is_full && arena < link_.arena()) {
        seen_.log.resize(logged);
        continue;
      }
      if (is_full && !seen_.gap && (answer || seen_.worker_died)) {
        seen_.findings.clear();
        seen_.gap = NoRoom("the arena", arena);
        is_over_ = true;
      } else if (answer) {
        Refused();
      }
      return false;
    }
  }

  std::optional<std::vector<Array>> Invoke(int input_set) {
    Bytes request;
    for (const Array& input : case_.input_sets[input_set]) {
      AppendWord(request, input.bytes.size());
      request.insert(request.end(), input.bytes.begin(), input.bytes.end());
    }
    const std::optional<RunnerAnswer> answer = Ask(Kind::kInvoke, request, "in an invoke");
    if (answer && answer->kind != Kind::kOutputs) Refused();
    if (is_over_) return std::nullopt;
    has_run_ = true;

    PayloadReader reader(answer->payload);
    std::vector<Array> outputs;
    const Graph& graph = case_.model.graphs.front();
    for (const int index : graph.outputs) {
      Array& output = outputs.emplace_back(Array{graph.tensors[index].type});
      for (uint32_t rank = reader.Word(); rank > 0 && !reader.overrun(); --rank)
        output.shape.push_back(static_cast<int>(reader.Word()));
      const absl::Span<const uint8_t> bytes = reader.Take(reader.Word());
      output.bytes.assign(bytes.begin(), bytes.end());
      if (!reader.overrun() && FillsItsShape(output)) continue;
      seen_.findings.push_back(
          {Rule::kWrongShape, absl::StrCat("output ", outputs.size() - 1, " has shape ",
                                           Printable(ShapeText(output.shape), kShapeWidth),
                                           ", but ", Counted(output.bytes.size(), "byte"))});
      is_over_ = true;
      return std::nullopt;
    }
    return outputs;
  }

  static bool FillsItsShape(const Array& array) {
    double elements = 1;
    for (const int size : array.shape) elements *= size;
    return absl::c_all_of(array.shape, [](int size) { return size >= 0; }) &&
           elements <= 8.0 * static_cast<double>(array.bytes.size()) &&
           ByteCount(array.type, static_cast<int64_t>(elements)) == array.bytes.size();
  }

  bool Unload() {
    if (!std::exchange(is_loaded_, false) || seen_.worker_died || !line_fault_.ok()) return true;
    return Ask(Kind::kUnload, {}, "while the model was unloaded").has_value();
  }

  void Refused() {
    is_over_ = true;
    if (has_run_) {
      seen_.steps.push_back({kTfLiteError, "a kernel"});
      return;
    }
    seen_.steps.resize(std::max<size_t>(seen_.steps.size(), 1));
    absl::c_fill(seen_.steps, StepResult());
  }

  // An answer of success or kRefused.
  std::optional<RunnerAnswer> Ask(Kind kind, const Bytes& request, const char* when) {
    absl::StatusOr<RunnerAnswer> answer =
        link_.Ask(kind, request, deadline_.After(stopwatch_.Seconds()));
    seen_.log += link_.TakeLog();
    const size_t findings = seen_.findings.size();
    if (!answer.ok()) {
      NoAnswer(answer.status());
    } else if (const std::optional<Finding> stray = StrayWrite(answer->kind)) {
      seen_.findings.push_back(*stray);
      seen_.worker_died = true;  // There is no telling what else was hit.
    } else if (answer->kind == Kind::kUnable) {
      seen_.gap = Unfit("the runner cannot pass its tensors", LastLines(seen_.log, 1));
    } else {
      return *std::move(answer);
    }
    if (seen_.findings.size() > findings)
      absl::StrAppend(&seen_.findings[findings].message, ", ", when);
    is_over_ = true;
    return std::nullopt;
  }

  void NoAnswer(const absl::Status& why) {
    seen_.worker_died = true;
    if (absl::IsCancelled(why)) {
      seen_.gap = Interrupted();
    } else if (absl::IsOutOfRange(why)) {
      seen_.gap = BudgetSpent();
    } else if (absl::IsAborted(why)) {
      seen_.findings.push_back({Rule::kCrash, std::string(why.message())});
    } else if (absl::IsDataLoss(why) || absl::IsFailedPrecondition(why)) {
      line_fault_ = why;
    } else {
      // A bridge has no stack trace to give, and would only print that it was signalled.
      Death death = absl::IsUnavailable(why) ? AwaitDeath(link_.process(), why) : Death{why};
      death.log.insert(0, seen_.log);
      seen_ = PostMortem(death, deadline_.timeout_seconds);
    }
  }

  // No run on this runner could check such a case of ours. A user's own is what was asked about.
  Gap Unfit(std::string why, std::string example) const {
    const bool is_own = case_.label.origin != Origin::kSuite || SuiteOf(case_.label.id) == "model";
    return {is_own ? GapCause::kNoMemory : GapCause::kCannotApply, std::move(why),
            std::move(example)};
  }

  Gap NoRoom(const char* where, uint64_t bytes) const {
    return Unfit(absl::StrCat("it does not fit ", where, ", of ", Counted(bytes, "byte")),
                 case_.label.id);
  }

  static constexpr size_t kShapeWidth = 80;

  const Case& case_;
  RunnerLink& link_;
  const Deadline deadline_;
  const Stopwatch stopwatch_;
  const Bytes file_;
  Observation seen_;
  absl::Status line_fault_;
  bool is_loaded_ = false;
  bool has_run_ = false;
  bool is_over_ = false;
};

}  // namespace

std::optional<Gap> WhyNoRunnerCan(const Case& test_case) {
  const auto needs_more = [](const Step& step) {
    return step.interpreter != 0 || step.on_other_thread;
  };
  if (absl::c_any_of(test_case.steps, needs_more))
    return Gap{GapCause::kCannotApply, "a runner has one interpreter and one thread"};
  if (!StoresItsShapes(test_case)) {
    return Gap{GapCause::kCannotApply, "tflite-micro needs every shape to be stored in the model",
               test_case.label.id};
  }
  return std::nullopt;
}

absl::StatusOr<Observation> PlayOnRunner(const Case& test_case, RunnerLink& link,
                                         const Deadline& deadline) {
  return Player(test_case, link, deadline).Play();
}

}  // namespace delcheck
