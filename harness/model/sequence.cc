#include "harness/model/sequence.h"

#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/model/model_inputs.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

// By input: the output whose value it takes. First those of the same name, then of the same format.
std::map<size_t, size_t> Feedback(const Model& model, int from, int to) {
  const Graph& source = model.graphs[from];
  const Graph& target = model.graphs[to];
  const InputSeeder seeder(model, to, target);
  const std::vector<std::string> outputs = PortNames(model, from, /*of_outputs=*/true);
  const std::vector<std::string> inputs = PortNames(model, to);
  std::map<size_t, size_t> feedback;
  std::set<size_t> taken;
  for (const bool by_name : {true, false}) {
    // From the last, since the frame and its result usually come first. One input is that frame.
    for (size_t i = inputs.size(); i-- > 0 && (by_name || feedback.size() + 1 < inputs.size());) {
      const Tensor& input = target.tensors[target.inputs[i]];
      for (size_t o = outputs.size(); o-- > 0 && feedback.count(i) == 0;) {
        const Tensor& output = source.tensors[source.outputs[o]];
        const bool fits = by_name ? inputs[i] == outputs[o] && !inputs[i].empty()
                                  : !IsPlain(input) && !seeder.HasRole(i);
        if (fits && output.type == input.type && output.shape == input.shape &&
            taken.insert(o).second)
          feedback[i] = o;
      }
    }
  }
  return feedback;
}

// Hands on what the reference kernels give for `call`.
absl::Status Carry(const Model& model, const GraphCall& call,
                   const std::map<size_t, size_t>& feedback, std::vector<Array>& next) {
  if (feedback.empty()) return absl::OkStatus();
  DELCHECK_ASSIGN_OR_RETURN(const TracedGraph traced, TracedGraph::Trace(model, "", call));
  for (const auto& [input, output] : feedback) {
    const Array& value = traced.value(traced.graph().outputs[output]);
    if (value.type == next[input].type && value.shape == next[input].shape) next[input] = value;
  }
  return absl::OkStatus();
}

void Clear(const Graph& graph, const std::map<size_t, size_t>& feedback,
           std::vector<Array>& inputs) {
  for (const auto& [input, output] : feedback) {
    const TensorFormat format = {inputs[input].type, inputs[input].shape,
                                 graph.tensors[graph.inputs[input]].quantization};
    inputs[input].bytes = StoredBytes({std::vector<double>(ElementCount(format.shape))}, format);
  }
}

Graph WithShapesOf(Graph graph, const std::vector<Array>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) graph.tensors[graph.inputs[i]].shape = inputs[i].shape;
  return graph;
}

}  // namespace

absl::Status PlanSteps(const Model& model, int steps, const Dataset* frames, uint64_t seed,
                       std::vector<GraphCall>& entry_points) {
  // Of a decoder's signatures, the one that takes the fewest tokens decodes, and the next prefills.
  std::multimap<int, GraphCall*> decoders;
  for (GraphCall& call : entry_points) {
    if (const int tokens = InputSeeder(model, call.subgraph, model.graphs[call.subgraph]).tokens();
        tokens > 0)
      decoders.emplace(tokens, &call);
  }
  GraphCall& call =
      decoders.empty() || frames != nullptr ? entry_points.front() : *decoders.begin()->second;
  GraphCall* prefill =
      decoders.size() > 1 && frames == nullptr ? std::next(decoders.begin())->second : nullptr;
  const int start = prefill == nullptr ? 0 : std::next(decoders.begin())->first;

  const Graph graph = WithShapesOf(model.graphs[call.subgraph], call.inputs);
  const InputSeeder seeder(model, call.subgraph, graph);
  const int tokens = seeder.tokens();
  if (tokens > 0 && start + int64_t{steps} * tokens > seeder.capacity())
    return InvalidInput("--steps: the cache has room for ",
                        Counted(std::max(seeder.capacity() - start, 0) / tokens, "step"));
  if (frames != nullptr && frames->size() < steps)
    return InvalidInput("--steps: the dataset has only ", Counted(frames->size(), "sample"));
  int64_t bytes = 0;
  for (const Array& input : call.inputs) bytes += static_cast<int64_t>(input.bytes.size());
  if (!Budget().CheckCopy(bytes * steps).ok())
    return InvalidInput("--steps: the inputs of so many steps take more than 4 GiB");

  const std::map<size_t, size_t> feedback = Feedback(model, call.subgraph, call.subgraph);
  Random random(seed, "steps");
  Sequence sequence = {"steps"};
  for (int step = 0; step < steps; ++step) {
    DELCHECK_ASSIGN_OR_RETURN(
        std::vector<Array> inputs,
        frames != nullptr ? frames->Load(step) : seeder.Seed(random, start + step * tokens));
    if (step > 0) {
      DELCHECK_RETURN_IF_ERROR(
          Carry(model, {call.subgraph, sequence.inputs.back()}, feedback, inputs));
    } else if (prefill != nullptr) {
      const Graph& first = model.graphs[prefill->subgraph];
      if (!prefill->is_given) {
        DELCHECK_ASSIGN_OR_RETURN(prefill->inputs,
                                  InputSeeder(model, prefill->subgraph, first).Seed(random, 0));
        Clear(first, Feedback(model, prefill->subgraph, prefill->subgraph), prefill->inputs);
      }
      DELCHECK_RETURN_IF_ERROR(
          Carry(model, *prefill, Feedback(model, prefill->subgraph, call.subgraph), inputs));
    } else if (call.is_given) {
      inputs = call.inputs;
    } else if (frames == nullptr) {
      Clear(graph, feedback, inputs);
    }
    sequence.inputs.push_back(std::move(inputs));
  }
  const char* noun = prefill == nullptr ? "step" : "decoding step";
  sequence.name = [noun](int run) { return absl::StrCat(noun, " ", run + 1); };
  sequence.summary =
      absl::StrCat(Counted(steps, noun),
                   feedback.empty() ? "" : ", carrying " + Counted(feedback.size(), "tensor"));
  call.steps = std::move(sequence);
  return absl::OkStatus();
}

}  // namespace delcheck
