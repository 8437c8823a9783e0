#include "harness/model/user_model.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/model/container.h"
#include "harness/model/model_inputs.h"
#include "harness/model/sequence.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/npy.h"

namespace delcheck {
namespace {

absl::StatusOr<int> GraphOfSignature(const Model& model, const std::string& key) {
  std::vector<std::string> keys;
  for (const Signature& signature : model.signatures) {
    if (signature.key == key) return signature.graph;
    keys.push_back(signature.key);
  }
  return InvalidInput("the model has no signature '", key, "'; it has ",
                      keys.empty() ? "none" : absl::StrJoin(keys, ", "));
}

absl::StatusOr<Shape> ParseShape(const std::string& text) {
  Shape shape;
  if (text == "scalar") return shape;
  for (const absl::string_view part : absl::StrSplit(text, absl::ByAnyChar("xX,"))) {
    if (!absl::SimpleAtoi(part, &shape.emplace_back()) || shape.back() < 1) {
      return InvalidInput("a shape looks like 1x224x224x3, not '", text, "'");
    }
  }
  if (shape.size() <= kMaxRank && ElementCount(shape) <= kMaxMadeElements) return shape;
  return InvalidInput("the shape ", text, " is too large");
}

// By its position, its tensor's name or its name in a signature.
absl::StatusOr<int> FindInput(const Model& model, int subgraph, const std::string& name) {
  const Graph& graph = model.graphs[subgraph];
  std::vector<std::string> names;
  for (const int tensor : graph.inputs) {
    if (name == absl::StrCat(names.size()) || name == graph.tensors[tensor].name) return tensor;
    names.push_back(graph.tensors[tensor].name);
  }
  for (const Signature& signature : model.signatures) {
    for (const Signature::Port& port : signature.inputs) {
      if (signature.graph == subgraph && port.name == name) return port.tensor;
    }
  }
  return InvalidInput("the model has no input '", name, "'; it has ",
                      names.empty() ? "none" : absl::StrJoin(names, ", "));
}

absl::StatusOr<std::vector<Array>> SeededInputs(const Model& model, int subgraph,
                                                const std::vector<std::string>& shapes,
                                                uint64_t seed) {
  Graph graph = model.graphs[subgraph];
  for (size_t i = 0; i < shapes.size(); ++i) {
    const size_t equals = shapes[i].rfind('=');
    const bool named = equals != std::string::npos;
    DELCHECK_ASSIGN_OR_RETURN(
        const int tensor,
        FindInput(model, subgraph, named ? shapes[i].substr(0, equals) : absl::StrCat(i)));
    DELCHECK_ASSIGN_OR_RETURN(graph.tensors[tensor].shape,
                              ParseShape(shapes[i].substr(named ? equals + 1 : 0)));
  }
  Random random(seed);
  return InputSeeder(model, subgraph, graph).Seed(random);
}

absl::StatusOr<std::vector<Array>> ReadInputs(const Graph& graph,
                                              const std::vector<std::string>& files) {
  Case given = {{}, {{graph}}, {{}}};
  for (const std::string& file : files) {
    DELCHECK_ASSIGN_OR_RETURN(given.input_sets.front().emplace_back(), ReadNpy(file));
  }
  DELCHECK_RETURN_IF_ERROR(ValidateCase(given));
  return std::move(given.input_sets.front());
}

absl::Status AddNamedNodes(const Graph& graph, const std::string& text, std::set<int>& nodes) {
  const int count = static_cast<int>(graph.nodes.size());
  const std::pair<std::string, std::string> ends = absl::StrSplit(text, absl::MaxSplits('-', 1));
  int first = 0;
  int last = 0;
  const bool is_range = absl::SimpleAtoi(ends.first, &first) &&
                        absl::SimpleAtoi(absl::StrContains(text, '-') ? ends.second : text, &last);
  bool found = false;
  for (int i = 0; i < count && last < count; ++i) {
    if (is_range ? i < first || i > last
                 : !absl::EqualsIgnoreCase(text, NodeName(graph.nodes[i]))) {
      continue;
    }
    nodes.insert(i);
    found = true;
  }
  if (found) return absl::OkStatus();
  return InvalidInput("'", text, "' is no node, range or operator of the graph, which has ",
                      Counted(count, "node"), ", numbered from 0");
}

absl::StatusOr<GraphCall> RequestedCall(const Model& model, const ModelRequest& request,
                                        uint64_t seed) {
  GraphCall call;
  if (!request.signature.empty()) {
    DELCHECK_ASSIGN_OR_RETURN(call.subgraph, GraphOfSignature(model, request.signature));
  }
  const Graph& graph = model.graphs[call.subgraph];
  if (!request.input_files.empty() && !request.shapes.empty()) {
    return InvalidInput("--shape is for seeded inputs; the files of --input have their own shapes");
  }
  DELCHECK_ASSIGN_OR_RETURN(call.inputs,
                            request.input_files.empty()
                                ? SeededInputs(model, call.subgraph, request.shapes, seed)
                                : ReadInputs(graph, request.input_files));
  call.is_given = !request.input_files.empty();
  for (const std::string& text : request.kept_on_cpu) {
    DELCHECK_RETURN_IF_ERROR(AddNamedNodes(graph, text, call.kept_on_cpu));
  }
  for (const int node : call.kept_on_cpu) {
    // A handle that comes out of an IF is a dynamic tensor, which most delegates do not allow.
    if (graph.nodes[node].op != kTfLiteBuiltinVarHandle) continue;
    return InvalidInput("node ", node, " is a VAR_HANDLE, which cannot be kept on the CPU");
  }
  return call;
}

// The runtime runs such a node on whatever is in memory, so no result of it could be called wrong.
absl::Status CheckOrder(const Model& model) {
  for (size_t subgraph = 0; subgraph < model.graphs.size(); ++subgraph) {
    const std::vector<Node>& nodes = model.graphs[subgraph].nodes;
    std::map<int, size_t> first_readers;
    for (size_t node = 0; node < nodes.size(); ++node) {
      for (const int input : nodes[node].inputs) first_readers.emplace(input, node);
      for (const int output : nodes[node].outputs) {
        if (output < 0 || first_readers.count(output) == 0) continue;
        return InvalidInput("subgraph ", subgraph, ": node ", first_readers.at(output),
                            " reads tensor ", output, " before node ", node, " has written it");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status AddRuns(const ModelRequest& request, uint64_t seed, UserModel& loaded) {
  if (request.steps < 0 || request.steps > kMaxSteps)
    return InvalidInput("--steps must be from 1 to ", kMaxSteps);
  GraphCall& first = loaded.entry_points.front();
  if (!request.dataset.empty()) {
    if (first.is_given || !request.shapes.empty())
      return InvalidInput("--dataset takes the place of --input and --shape");
    DELCHECK_ASSIGN_OR_RETURN(loaded.dataset,
                              Dataset::Open(request.dataset, loaded.model, first.subgraph));
    DELCHECK_ASSIGN_OR_RETURN(first.inputs, loaded.dataset->Load(0));
  }
  if (request.steps == 0) return absl::OkStatus();
  return PlanSteps(loaded.model, request.steps, loaded.dataset ? &*loaded.dataset : nullptr, seed,
                   loaded.entry_points);
}

absl::Status AddEntryPoints(const ModelRequest& request, uint64_t seed, UserModel& loaded) {
  if (const absl::Status order = CheckOrder(loaded.model); !order.ok()) {
    return InvalidInput(loaded.path, ": ", order.message());
  }
  DELCHECK_ASSIGN_OR_RETURN(loaded.entry_points.emplace_back(),
                            RequestedCall(loaded.model, request, seed));
  std::set<int> graphs = {0};
  for (const Signature& signature : loaded.model.signatures) {
    if (!request.signature.empty() || !graphs.insert(signature.graph).second) continue;
    GraphCall& call = loaded.entry_points.emplace_back(GraphCall{signature.graph});
    DELCHECK_ASSIGN_OR_RETURN(call.inputs, SeededInputs(loaded.model, signature.graph, {}, seed));
  }
  return AddRuns(request, seed, loaded);
}

// An id must work as a pattern in a baseline.
std::string IdPart(std::string name) {
  for (char& c : name) c = absl::ascii_isalnum(c) || c == '.' || c == '-' ? c : '_';
  return name;
}

// The request is about the first model of a container. The others get seeded inputs.
absl::StatusOr<std::vector<UserModel>> Load(const ModelRequest& request, uint64_t seed) {
  DELCHECK_ASSIGN_OR_RETURN(std::vector<ContainedModel> contained, ReadModels(request.path));
  if (!request.signature.empty()) contained.resize(1);
  const std::string digest = ForId(FileDigest(request.path));
  std::vector<UserModel> models;
  for (auto& [part, model] : contained) {
    const bool is_first = models.empty();
    const std::string name = IdPart(std::filesystem::path(request.path).stem().string() +
                                    (is_first ? "" : absl::StrCat(".", models.size(), "-", part)));
    models.push_back(
        {request.path + (is_first ? "" : ":" + part), name, name + "@" + digest, std::move(model)});
    DELCHECK_RETURN_IF_ERROR(
        AddEntryPoints(is_first ? request : ModelRequest(), seed, models.back()));
  }
  return models;
}

}  // namespace

absl::StatusOr<Case> LoadPlainRuns(const ModelRequest& request,
                                   const std::vector<uint64_t>& seeds) {
  DELCHECK_ASSIGN_OR_RETURN(std::vector<ContainedModel> contained, ReadModels(request.path));
  Case test_case = {{"model/" + std::filesystem::path(request.path).stem().string()},
                    std::move(contained.front().model)};
  Model& model = test_case.model;
  int subgraph = 0;
  for (const uint64_t seed : seeds) {
    DELCHECK_ASSIGN_OR_RETURN(GraphCall call, RequestedCall(model, request, seed));
    subgraph = call.subgraph;
    test_case.input_sets.push_back(std::move(call.inputs));
  }
  if (subgraph != 0) {
    // Nothing calls the primary graph, so they can change places.
    std::swap(model.graphs.front(), model.graphs[subgraph]);
    model.signatures.clear();
    model.metadata.clear();
  }
  for (const int input : model.graphs.front().inputs) {
    const TfLiteType type = model.graphs.front().tensors[input].type;
    if (!HasValues(type))
      return absl::UnimplementedError(
          absl::StrCat("inputs of type ", TypeName(type), " are not supported"));
  }
  test_case.steps = PlainSteps(model, test_case.input_sets);
  return test_case;
}

absl::StatusOr<std::vector<UserModel>> LoadUserModels(const std::vector<ModelRequest>& requests,
                                                      uint64_t seed) {
  std::vector<UserModel> models;
  std::set<std::string> names;
  for (const ModelRequest& request : requests) {
    DELCHECK_ASSIGN_OR_RETURN(std::vector<UserModel> loaded, Load(request, seed));
    for (UserModel& model : loaded) {
      if (names.insert(absl::AsciiStrToLower(model.full_name)).second)
        models.push_back(std::move(model));
    }
  }
  return models;
}

void TellApart(std::vector<UserModel>& models, bool updates_baseline,
               const std::function<bool(const std::string&)>& is_recorded) {
  std::map<std::string, int> namesakes;  // Patterns ignore letter case.
  for (const UserModel& model : models) ++namesakes[absl::AsciiStrToLower(model.name)];
  for (UserModel& model : models) {
    // Every case folder has a file of this name, so a new line for it would excuse any of them.
    const bool says_nothing = updates_baseline && model.name == "model" && !is_recorded(model.name);
    if (namesakes[absl::AsciiStrToLower(model.name)] > 1 || says_nothing ||
        is_recorded(model.full_name))
      model.name = model.full_name;
  }
}

}  // namespace delcheck
