#include "interpreter_shim/delegation/graph_editor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/abi/opaque.h"

namespace delcheck {
namespace {

// Writes the array at `cursor`, and moves that past it.
TfLiteIntArray* WriteIntArray(const std::vector<int>& values, char*& cursor) {
  auto* array = reinterpret_cast<TfLiteIntArray*>(cursor);
  array->size = static_cast<int>(values.size());
  std::copy(values.begin(), values.end(), array->data);
  cursor += IntArrayBytes(values.size());
  return array;
}

// One block: a copy of `head` for each group, and then their arrays.
template <typename Params>
Block NewParams(absl::Span<const NodeGroup> groups, Params head, Allocator& allocator,
                const BlockUse& use) {
  const size_t header_bytes = groups.size() * sizeof(Params);
  size_t bytes = header_bytes;
  for (const NodeGroup& group : groups) {
    bytes += IntArrayBytes(group.nodes.size()) + IntArrayBytes(group.inputs.size()) +
             IntArrayBytes(group.outputs.size());
  }
  Block block = AllocateBlock(allocator, bytes, alignof(Params), use);
  if (block == nullptr) return block;
  auto* params = reinterpret_cast<Params*>(block.get());
  char* cursor = block.get() + header_bytes;
  for (const NodeGroup& group : groups) {
    head.nodes_to_replace = WriteIntArray(group.nodes, cursor);
    head.input_tensors = WriteIntArray(group.inputs, cursor);
    head.output_tensors = WriteIntArray(group.outputs, cursor);
    *params++ = head;
  }
  return block;
}

Block NewKernelParams(const NodeGroup& group, TfLiteDelegate* delegate, Allocator& allocator,
                      const BlockUse& use) {
  if (const TfLiteOpaqueDelegateBuilder* opaque = OpaqueBuilderOf(*delegate)) {
    return NewParams({&group, 1}, TfLiteOpaqueDelegateParams{delegate, opaque->data}, allocator,
                     use);
  }
  return NewParams({&group, 1}, TfLiteDelegateParams{delegate}, allocator, use);
}

Grouping GroupingOf(const RuntimeOptions& options) {
  if (options.preserve_all_tensors) return Grouping::kSingly;
  return options.disable_delegate_clustering ? Grouping::kKeepOrder : Grouping::kGreedy;
}

}  // namespace

GraphEditor::GraphEditor(Subgraph& graph) : graph_(graph), host_(graph.host()) {
  InstallGraphStubs(graph_.context());
}

void GraphEditor::Open() {
  if (openings_++ == 0) InstallGraphCallbacks(graph_.context());
}

TfLiteStatus GraphEditor::Close() {
  if (openings_ == 0) return host_.Fail("the subgraph's context was not acquired");
  if (--openings_ > 0) return kTfLiteOk;
  InstallGraphStubs(graph_.context());
  preview_.reset();
  // From now on any other delegate may ask for the plan, which frees this copy.
  if (host_.options.strict) plan_copy_.reset();
  return kTfLiteOk;
}

TfLiteStatus GraphEditor::GetExecutionPlan(TfLiteIntArray** plan) {
  if (plan == nullptr) return host_.Fail("GetExecutionPlan got null");
  plan_copy_ = AllocateBlock(host_.allocator, IntArrayBytes(graph_.plan().size()),
                             alignof(TfLiteIntArray), {BlockUse::Kind::kPlanCopy, graph_.index()});
  if (plan_copy_ == nullptr) return host_.Fail("no room for a copy of the plan");
  char* cursor = plan_copy_.get();
  *plan = WriteIntArray(graph_.plan(), cursor);
  return kTfLiteOk;
}

TfLiteStatus GraphEditor::GetNodeAndRegistration(int index, TfLiteNode** node,
                                                 TfLiteRegistration** registration) {
  if (node == nullptr || registration == nullptr)
    return host_.Fail("GetNodeAndRegistration got null");
  if (!graph_.nodes().contains(index)) return host_.Fail(absl::StrCat("there is no node ", index));
  *node = &graph_.nodes().node(index);
  *registration = &graph_.nodes().registration(index);
  return kTfLiteOk;
}

TfLiteStatus GraphEditor::Preview(const TfLiteIntArray* claims, TfLiteDelegateParams** partitions,
                                  int* count) {
  preview_.reset();
  if (claims == nullptr || partitions == nullptr || count == nullptr) {
    return host_.Fail("PreviewDelegatePartitioning got null");
  }
  if (claims->size <= 0) return kTfLiteOk;
  std::optional<std::vector<NodeGroup>> groups = Partition(*claims);
  if (!groups) return kTfLiteError;
  const auto unclaimed = [](const NodeGroup& group) { return !group.claimed; };
  groups->erase(std::remove_if(groups->begin(), groups->end(), unclaimed), groups->end());
  if (groups->empty()) return kTfLiteOk;

  preview_ = NewParams(*groups, TfLiteDelegateParams{}, host_.allocator,
                       {BlockUse::Kind::kPreview, graph_.index()});
  if (preview_ == nullptr) return host_.Fail("no room for a preview");
  *partitions = reinterpret_cast<TfLiteDelegateParams*>(preview_.get());
  *count = static_cast<int>(groups->size());
  return kTfLiteOk;
}

TfLiteStatus GraphEditor::Replace(const TfLiteRegistration& kernel, const TfLiteIntArray* claims,
                                  TfLiteDelegate* delegate) {
  if (claims == nullptr || delegate == nullptr) {
    return host_.Fail("ReplaceNodeSubsetsWithDelegateKernels got null");
  }
  const std::optional<TfLiteRegistration> adopted = graph_.caller().AdoptKernel(kernel, *delegate);
  if (!adopted) return kTfLiteDelegateError;
  if (claims->size <= 0) return kTfLiteOk;
  const std::optional<std::vector<NodeGroup>> groups = Partition(*claims);
  if (!groups) return kTfLiteError;

  // Each `init` sees the plan as far as it has been rebuilt, and a failure leaves it so.
  std::vector<int>& plan = graph_.plan();
  plan.clear();
  for (const NodeGroup& group : *groups) {
    if (group.claimed) {
      DELCHECK_RETURN_IF_FAILED(AppendDelegateNode(group, *adopted, delegate));
    } else {
      plan.insert(plan.end(), group.nodes.begin(), group.nodes.end());
    }
  }
  return kTfLiteOk;
}

std::optional<std::vector<NodeGroup>> GraphEditor::Partition(const TfLiteIntArray& claims) {
  const NodeTable& nodes = graph_.nodes();
  std::vector<bool> claimed(nodes.size());
  for (const int index : View(&claims)) {
    if (!nodes.contains(index)) {
      host_.Fail(absl::StrCat("the delegate claims node ", index, ", which does not exist"));
      return std::nullopt;
    }
    claimed[index] = true;
  }
  PartitionProblem problem;
  for (const int index : graph_.plan()) {
    const TfLiteNode& node = nodes.node(index);
    problem.plan.push_back({index, View(node.inputs), View(node.outputs), claimed[index],
                            node.might_have_side_effect});
  }
  problem.tensor_count = graph_.tensors().size();
  problem.graph_outputs = graph_.outputs();
  if (!host_.control_edges.empty()) problem.control_edges = host_.control_edges[graph_.index()];
  problem.grouping = GroupingOf(host_.options);

  absl::StatusOr<std::vector<NodeGroup>> groups = PartitionPlan(problem);
  if (groups.ok()) return *std::move(groups);
  host_.Fail(std::string(groups.status().message()));
  return std::nullopt;
}

TfLiteStatus GraphEditor::AppendDelegateNode(const NodeGroup& group,
                                             const TfLiteRegistration& kernel,
                                             TfLiteDelegate* delegate) {
  if (graph_.state() == Subgraph::State::kFrozen) {
    return host_.Fail("no node can be added once a static delegate has frozen the graph");
  }
  graph_.set_state(Subgraph::State::kNotReady);
  const int index = graph_.nodes().size();
  Block params = NewKernelParams(group, delegate, host_.allocator,
                                 {BlockUse::Kind::kDelegateParams, graph_.index(), index});
  if (params == nullptr) return host_.Fail("no room for a delegate node");
  DELCHECK_RETURN_IF_FAILED(graph_.nodes().AddDelegateNode(kernel, delegate, std::move(params)));
  graph_.plan().push_back(index);

  for (const int output : group.outputs) {
    TfLiteDelegate*& tag = graph_.tensors()[output].delegate;
    if (tag != nullptr && tag != delegate) {
      return host_.Fail(absl::StrCat("tensor ", output, " belongs to another delegate"));
    }
    tag = delegate;
  }
  graph_.nodes().node(index).delegate = delegate;
  return kTfLiteOk;
}

}  // namespace delcheck
