#include "interpreter_shim/runtime/node_table.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/other_options.h"
#include "interpreter_shim/model/validate.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

constexpr int kUsualSpareRows = 128;  // As the real runtime starts with.

bool OnlyRelabels(int op) {
  return op == kTfLiteBuiltinReshape || op == kTfLiteBuiltinSqueeze ||
         op == kTfLiteBuiltinExpandDims;
}

std::unique_ptr<CpuKernel> MakeCpuKernel(const Node& node, Host& host) {
  if (auto kernel = MakeReferenceKernel(node)) return kernel;
  if (auto kernel = MakeHashtableKernel(node.op)) return kernel;
  if (auto kernel = MakeControlFlowKernel(node.op)) return kernel;
  return MakeVariableKernel(node, host);
}

// Real callbacks, because a delegate may run a node that it has replaced through them.
TfLiteRegistration CpuRegistration(int op) {
  TfLiteRegistration registration = {};
  registration.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    return static_cast<CpuKernel*>(node->user_data)->Prepare(Subgraph::Of(context), *node);
  };
  registration.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    return static_cast<CpuKernel*>(node->user_data)->Invoke(Subgraph::Of(context), *node);
  };
  if (OnlyRelabels(op)) {
    registration.inplace_operator = kTfLiteInplaceOpInput0Shared | kTfLiteInplaceOpDataUnmodified;
  }
  return registration;
}

const TfLiteRegistration* FindGivenKernel(const Node& node, const RuntimeOptions& options) {
  if (node.op == kTfLiteBuiltinCustom) {
    const auto found = options.custom_kernels.find(node.custom_name);
    return found == options.custom_kernels.end() ? nullptr : &found->second;
  }
  const auto found = options.builtin_kernels.find(node.op);
  return found == options.builtin_kernels.end() ? nullptr : &found->second;
}

}  // namespace

NodeTable::NodeTable(Host& host, TfLiteContext& context, int subgraph, const TensorTable& tensors)
    : host_(host),
      context_(context),
      subgraph_(subgraph),
      tensors_(tensors),
      caller_(host, context, subgraph),
      rows_(host.allocator, {BlockUse::Kind::kNodeTable, subgraph}) {}

absl::Status NodeTable::Load(const std::vector<Node>& nodes) {
  const int count = static_cast<int>(nodes.size());
  if (!rows_.Move(host_.options.strict ? count : std::max(count, kUsualSpareRows))) {
    return absl::ResourceExhaustedError("no room for the node table");
  }
  private_.reserve(count + 1);
  for (const Node& node : nodes) DELCHECK_RETURN_IF_ERROR(LoadNode(node));
  return absl::OkStatus();
}

absl::Status NodeTable::LoadNode(const Node& source) {
  const int index = size();
  auto& [node, registration] = Append(source.inputs, source.outputs, source.intermediates);
  // A delegate would read options that we cannot give it, so it sees such a node as a custom one.
  const bool custom =
      source.op == kTfLiteBuiltinCustom || !OtherOptionsOf(source.op).fields.empty();
  const TfLiteRegistration* given = FindGivenKernel(source, host_.options);
  if (given != nullptr) {
    registration = *given;
  } else if (!custom || KernelOf(source) != nullptr) {
    private_.back().kernel = MakeCpuKernel(source, host_);
    node.user_data = private_.back().kernel.get();
    registration = CpuRegistration(source.op);
  }
  registration.builtin_code = custom ? kTfLiteBuiltinCustom : source.op;
  registration.custom_name = custom ? source.custom_name.c_str() : nullptr;
  // The real runtime's placeholder for an unresolved operator does not take the file's version.
  const bool is_resolved = given != nullptr || registration.invoke != nullptr;
  registration.version = is_resolved ? source.version : 1;
  AddOpaqueTwin(index);
  node.might_have_side_effect =
      TouchesResource(node) ||
      (source.op != kTfLiteBuiltinStablehloComposite && !SubgraphsCalledBy(source).empty());
  if (!custom) {
    node.builtin_data = source.options.NewBuiltinData(source.op);
  } else if (!source.custom_options.empty()) {
    node.custom_initial_data = source.custom_options.data();
    node.custom_initial_data_size = static_cast<int>(source.custom_options.size());
  }

  if (given == nullptr && source.op != kTfLiteBuiltinCustom && node.user_data == nullptr) {
    return absl::UnimplementedError(absl::StrCat(custom ? OperatorName(source.op) : Label(index),
                                                 ": there is no kernel for it"));
  }
  if (registration.init == nullptr) return absl::OkStatus();
  const void* options = custom ? node.custom_initial_data : node.builtin_data;
  void* user_data = registration.init(&context_, static_cast<const char*>(options),
                                      node.custom_initial_data_size);
  if (user_data == KernelInitFailed()) {
    return absl::InvalidArgumentError(absl::StrCat(Label(index), " failed to initialize"));
  }
  node.user_data = user_data;
  return absl::OkStatus();
}

std::string NodeTable::Label(int index) const {
  const TfLiteRegistration& kernel = registration(index);
  const bool custom = kernel.builtin_code == kTfLiteBuiltinCustom && kernel.custom_name != nullptr;
  std::string label = absl::StrCat(
      "node ", index, " (", custom ? kernel.custom_name : OperatorName(kernel.builtin_code), ")");
  if (subgraph_ != 0) absl::StrAppend(&label, " of subgraph ", subgraph_);
  return label;
}

TfLiteStatus NodeTable::AddDelegateNode(const TfLiteRegistration& kernel, TfLiteDelegate* delegate,
                                        Block params) {
  const bool strict = host_.options.strict;
  if ((strict || rows_.spare() == 0) && !rows_.Move(strict ? 1 : size())) {
    return host_.Fail("no room for the node table");
  }
  const int index = size();
  void* builtin_data = params.get();
  const TfLiteDelegateParams partition = PartitionOf(*delegate, builtin_data);
  Append(ToVector(partition.input_tensors), ToVector(partition.output_tensors), {});
  private_[index].delegate = delegate;
  private_[index].params = std::move(params);

  // `init` finds the record blank but for its arrays, as it does in the real runtime.
  void* user_data = caller_.InitKernel({delegate, index, kernel}, builtin_data);
  if (user_data == KernelInitFailed()) {
    FreeRecord(index);
    return host_.Fail(
        absl::StrCat("the delegate's kernel for node ", index, " failed to initialize"));
  }
  registration(index) = kernel;
  if (kernel.registration_external == nullptr) AddOpaqueTwin(index);
  node(index).user_data = user_data;
  node(index).builtin_data = builtin_data;
  node(index).might_have_side_effect = TouchesResource(node(index));
  return kTfLiteOk;
}

TfLiteStatus NodeTable::Prepare(int index) {
  if (private_[index].delegate != nullptr) {
    return caller_.PrepareKernel(TargetOf(index), node(index));
  }
  const TfLiteRegistration& kernel = registration(index);
  if (kernel.prepare != nullptr) return kernel.prepare(&context_, &node(index));
  if (kernel.invoke != nullptr || kernel.builtin_code != kTfLiteBuiltinCustom) return kTfLiteOk;
  host_.Fail("it is an unresolved custom operator, which no delegate has claimed");
  return kTfLiteUnresolvedOps;
}

TfLiteStatus NodeTable::Invoke(int index) {
  if (private_[index].delegate != nullptr) {
    return caller_.InvokeKernel(TargetOf(index), node(index));
  }
  const TfLiteRegistration& kernel = registration(index);
  if (kernel.invoke == nullptr) return host_.Fail("the kernel has no invoke callback");
  return kernel.invoke(&context_, &node(index));
}

void NodeTable::Free(int index) {
  FreeRecord(index);
  void* user_data = std::exchange(node(index).user_data, nullptr);
  if (private_[index].delegate != nullptr) {
    caller_.FreeKernel(TargetOf(index), user_data);
  } else if (registration(index).free != nullptr && user_data != nullptr) {
    registration(index).free(&context_, user_data);
  }
}

void NodeTable::DropFrom(int first, bool free_kernels) {
  for (int index = first; index < size(); ++index) {
    if (!free_kernels) node(index).user_data = nullptr;
    Free(index);
  }
  rows_.Truncate(first);
  private_.resize(first);
}

NodeTable::Row& NodeTable::Append(const std::vector<int>& inputs, const std::vector<int>& outputs,
                                  const std::vector<int>& intermediates) {
  private_.emplace_back();
  Row& row = rows_.Append();
  row.node.inputs = MakeIntArray(inputs).release();
  row.node.outputs = MakeIntArray(outputs).release();
  row.node.intermediates = MakeIntArray(intermediates).release();
  row.node.temporaries = MakeIntArray({}).release();
  return row;
}

// A delegate's own copy of TFLite would otherwise make one, and cache it behind `context->impl_`.
void NodeTable::AddOpaqueTwin(int index) {
  TfLiteRegistration& classic = registration(index);
  auto twin = std::make_unique<TfLiteOperator>();
  twin->custom_name = classic.custom_name;
  twin->version = classic.version;
  twin->builtin_code = classic.builtin_code;
  twin->node_index = index;
  classic.registration_external = twin.get();
  private_[index].opaque_twin = std::move(twin);
}

bool NodeTable::TouchesResource(const TfLiteNode& node) const {
  for (const TfLiteIntArray* operands : {node.inputs, node.outputs}) {
    for (const int tensor : View(operands)) {
      if (tensors_.contains(tensor) && tensors_[tensor].type == kTfLiteResource) return true;
    }
  }
  return false;
}

DelegateCaller::Target NodeTable::TargetOf(int index) const {
  return {private_[index].delegate, index, registration(index)};
}

void NodeTable::FreeRecord(int index) {
  TfLiteNode& record = node(index);
  for (TfLiteIntArray** slot :
       {&record.inputs, &record.outputs, &record.intermediates, &record.temporaries}) {
    if (TfLiteIntArray* array = std::exchange(*slot, nullptr)) {
      host_.allocator.ReleaseMalloced(array, IntArrayBytes(array->size),
                                      {BlockUse::Kind::kNodeArray, subgraph_, index});
    }
  }
  if (record.builtin_data != private_[index].params.get()) std::free(record.builtin_data);
  record.builtin_data = nullptr;
  private_[index].params.reset();
}

}  // namespace delcheck
