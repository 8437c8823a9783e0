// A delegate that writes down all that it can see of its host, and no address.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"
#include "interpreter_shim/abi/tensor_parts.h"
#include "tests/fidelity/tracer_config.h"

namespace delcheck {
namespace {

using Config = TracerConfig;

struct KernelState {
  int tracer;
  int number;
};

struct Tracer : TfLiteDelegate {
  Config config;
  int turns = 0;
  int kernels = 0;
  int handles = 0;
  // Kept here because the runtime does not free every kernel, as the traces show.
  std::deque<KernelState> states;

  bool FailsAt(Config::Stage stage) {
    return stage == config.failing_stage && turns++ == config.failing_turn;
  }
};

std::string& Trace() {
  static std::string trace;
  return trace;
}

template <typename... Parts>
void Log(const Parts&... parts) {
  absl::StrAppend(&Trace(), absl::StrCat(parts...), "\n");
}

Tracer& TracerOf(TfLiteDelegate* delegate) { return *static_cast<Tracer*>(delegate); }

int IdOf(TfLiteDelegate* delegate) {
  return delegate != nullptr ? TracerOf(delegate).config.id : -1;
}

// Read as XNNPACK reads it.
int SubgraphOf(const TfLiteContext* context) {
  int index = 0;
  std::memcpy(&index, static_cast<const char*>(context->impl_) + 0x250, sizeof(index));
  return index;
}

std::string Text(const TfLiteIntArray* array) {
  return array == nullptr ? "null" : absl::StrCat("[", absl::StrJoin(ToVector(array), ","), "]");
}

std::string Text(const TfLiteDelegateParams& params) {
  return absl::StrCat("delegate=", IdOf(params.delegate), " nodes=", Text(params.nodes_to_replace),
                      " in=", Text(params.input_tensors), " out=", Text(params.output_tensors));
}

void LogTensor(const TfLiteContext* context, int index, bool running = false) {
  const TfLiteTensor& tensor = context->tensors[index];
  // Whether a persistent tensor keeps an outdated pointer depends on when the real arena grew.
  const bool unspecified = !running && tensor.allocation_type == kTfLiteArenaRwPersistent;
  const char* data = tensor.data.raw != nullptr ? "set" : "null";
  Log("  tensor ", index, " type=", tensor.type, " allocation=", tensor.allocation_type,
      " dims=", Text(tensor.dims), " signature=", Text(tensor.dims_signature),
      " bytes=", tensor.bytes, " data=", unspecified ? "any" : data,
      " delegate=", IdOf(tensor.delegate), " handle=", tensor.buffer_handle,
      " stale=", tensor.data_is_stale);
}

void LogKernelCall(const TfLiteContext* context, const TfLiteNode& node, bool running) {
  Log(running ? "invoke" : "prepare", " subgraph=", SubgraphOf(context), " ",
      Text(*static_cast<TfLiteDelegateParams*>(node.builtin_data)));
  for (const TfLiteIntArray* operands : {node.inputs, node.outputs, node.temporaries}) {
    for (const int index : ToVector(operands)) LogTensor(context, index, running);
  }
}

struct NodeView {
  int index = 0;
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
};

std::vector<NodeView> ReadPlan(TfLiteContext* context) {
  TfLiteIntArray* plan = nullptr;
  const TfLiteStatus status = context->GetExecutionPlan(context, &plan);
  Log("  plan status=", status, " ", Text(plan));
  std::vector<NodeView> nodes;
  for (const int index : ToVector(plan)) {
    NodeView& view = nodes.emplace_back(NodeView{index});
    context->GetNodeAndRegistration(context, index, &view.node, &view.registration);
  }
  return nodes;
}

void LogGraph(TfLiteContext* context) {
  for (const auto& [index, node, registration] : ReadPlan(context)) {
    Log("  node ", index, " code=", registration->builtin_code, " version=", registration->version,
        " name=", registration->custom_name != nullptr ? registration->custom_name : "null",
        " in=", Text(node->inputs), " out=", Text(node->outputs),
        " temporaries=", Text(node->temporaries), " options=", node->builtin_data != nullptr,
        " custom=", node->custom_initial_data_size, " effect=", node->might_have_side_effect,
        " delegate=", IdOf(node->delegate));
  }
  for (size_t index = 0; index < context->tensors_size; ++index)
    LogTensor(context, static_cast<int>(index));
}

void* InitKernel(TfLiteContext* context, const char* buffer, size_t length) {
  const auto& params = *reinterpret_cast<const TfLiteDelegateParams*>(buffer);
  Tracer& tracer = TracerOf(params.delegate);
  Log("init subgraph=", SubgraphOf(context), " ", Text(params), " length=", length,
      " kernel=", tracer.kernels);
  ReadPlan(context);
  if (tracer.FailsAt(Config::kInit)) return KernelInitFailed();
  if (tracer.config.has(Config::kKeepsNoState)) return nullptr;
  return &tracer.states.emplace_back(KernelState{tracer.config.id, tracer.kernels++});
}

void FreeKernel(TfLiteContext* /*context*/, void* buffer) {
  const auto* state = static_cast<KernelState*>(buffer);
  Log("free delegate=", state->tracer, " kernel=", state->number);
}

bool IsMatrix(const TfLiteTensor& tensor) {
  return tensor.type == kTfLiteFloat32 && tensor.dims->size == 2;
}

// Each matrix that the partition produces takes the shape of the first that it reads.
void ResizeOutputs(TfLiteContext* context, const TfLiteNode& node) {
  const std::vector<int> inputs = ToVector(node.inputs);
  const auto model = std::find_if(inputs.begin(), inputs.end(),
                                  [&](int input) { return IsMatrix(context->tensors[input]); });
  for (const int output : ToVector(node.outputs)) {
    TfLiteTensor& tensor = context->tensors[output];
    const bool follows = model != inputs.end() && IsMatrix(tensor);
    auto dims = MakeIntArray(ToVector(follows ? context->tensors[*model].dims : tensor.dims));
    Log("  resize ", output, " status=", context->ResizeTensor(context, &tensor, dims.release()));
  }
}

void MakeOutputsDynamic(TfLiteContext* context, const TfLiteNode& node) {
  for (const int output : ToVector(node.outputs)) {
    TfLiteTensor& tensor = context->tensors[output];
    if (!HasHeapData(tensor)) tensor.data.raw = nullptr;
    tensor.allocation_type = kTfLiteDynamic;
  }
}

void AddTemporary(TfLiteContext* context, TfLiteNode& node) {
  int index = 0;
  context->AddTensors(context, 1, &index);
  LogTensor(context, index);
  std::free(std::exchange(node.temporaries, MakeIntArray({index}).release()));
  TfLiteTensor& tensor = context->tensors[index];
  tensor.type = kTfLiteInt8;
  tensor.allocation_type = kTfLiteArenaRw;
  Log("  resize ", index,
      " status=", context->ResizeTensor(context, &tensor, MakeIntArray({5}).release()));
}

TfLiteStatus PrepareKernel(TfLiteContext* context, TfLiteNode* node) {
  Tracer& tracer = TracerOf(node->delegate);
  const Config& config = tracer.config;
  LogKernelCall(context, *node, /*running=*/false);
  if (config.has(Config::kCallsOutOfPhase)) ReadPlan(context);
  if (tracer.FailsAt(Config::kPrepare)) return kTfLiteError;
  if (config.has(Config::kAddsTemporaries) && node->temporaries->size == 0)
    AddTemporary(context, *node);
  if (config.has(Config::kMakesOutputsDynamic)) {
    MakeOutputsDynamic(context, *node);
  } else if (config.has(Config::kResizesOutputs)) {
    ResizeOutputs(context, *node);
  }
  return kTfLiteOk;
}

// A small whole number that depends on every float input, so that a wrong one shows in the end.
float Digest(const TfLiteContext* context, const TfLiteNode& node) {
  double sum = 1;
  for (const int input : ToVector(node.inputs)) {
    const TfLiteTensor& tensor = context->tensors[input];
    if (tensor.type != kTfLiteFloat32) continue;
    for (size_t i = 0; i < tensor.bytes / sizeof(float); ++i) sum += std::abs(tensor.data.f[i]);
  }
  return static_cast<float>(std::fmod(sum, 7));
}

TfLiteStatus InvokeKernel(TfLiteContext* context, TfLiteNode* node) {
  Tracer& tracer = TracerOf(node->delegate);
  LogKernelCall(context, *node, /*running=*/true);
  if (tracer.FailsAt(Config::kInvoke)) return kTfLiteDelegateError;
  if (tracer.config.has(Config::kMakesOutputsDynamic)) ResizeOutputs(context, *node);
  const float digest = Digest(context, *node);
  for (const int output : ToVector(node->outputs)) {
    TfLiteTensor& tensor = context->tensors[output];
    if (tensor.data.raw == nullptr) return kTfLiteError;
    std::fill_n(tensor.data.f, tensor.bytes / sizeof(float), digest);
    if (!tracer.config.has(Config::kUsesBufferHandles)) continue;
    if (tensor.buffer_handle == kTfLiteNullBufferHandle) tensor.buffer_handle = tracer.handles++;
    tensor.data_is_stale = true;
  }
  return kTfLiteOk;
}

std::vector<int> ChooseClaims(TfLiteContext* context, const Config& config) {
  const auto is_float32 = [&](int tensor) {
    return tensor >= 0 && context->tensors[tensor].type == kTfLiteFloat32;
  };
  std::vector<int> claims;
  std::map<int, int> float16_of;
  for (const auto& [index, node, registration] : ReadPlan(context)) {
    const std::vector<int> outputs = ToVector(node->outputs);
    if (registration->builtin_code == kTfLiteBuiltinDequantize &&
        config.has(Config::kRemapsFloat16)) {
      float16_of[outputs[0]] = node->inputs->data[0];
      continue;
    }
    if ((config.claims >> (index % kClaimBits) & 1) == 0) continue;
    if (!std::all_of(outputs.begin(), outputs.end(), is_float32)) continue;
    claims.push_back(index);
    for (int i = 0; i < node->inputs->size; ++i) {
      int& input = node->inputs->data[i];
      if (float16_of.count(input) > 0) input = float16_of[input];
    }
  }
  return claims;
}

void Preview(TfLiteContext* context, const std::vector<int>& claims) {
  TfLiteDelegateParams* partitions = nullptr;
  int count = 0;
  const auto array = MakeIntArray(claims);
  Log("  preview status=",
      context->PreviewDelegatePartitioning(context, array.get(), &partitions, &count));
  for (int i = 0; i < count; ++i) Log("  partition ", Text(partitions[i]));
}

void VisitSubgraph(TfLiteContext* context, int index) {
  TfLiteContext* other = nullptr;
  Log("  acquire ", index, " status=", context->AcquireSubgraphContext(context, index, &other));
  if (other == nullptr) return;
  LogGraph(other);
  Log("  release status=", context->ReleaseSubgraphContext(context, index));
  ReadPlan(other);
}

TfLiteStatus Replace(TfLiteContext* context, const std::vector<int>& claims, Tracer& tracer) {
  TfLiteRegistration kernel = {InitKernel, FreeKernel, PrepareKernel, InvokeKernel};
  kernel.custom_name = "tracer";
  kernel.version = 3;
  const auto array = MakeIntArray(claims);
  const TfLiteStatus status =
      context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, array.get(), &tracer);
  Log("  replace ", Text(array.get()), " status=", status);
  return status;
}

TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  Tracer& tracer = TracerOf(delegate);
  const Config& config = tracer.config;
  Log("Prepare subgraph=", SubgraphOf(context), " delegate=", config.id,
      " threads=", context->recommended_num_threads);
  LogGraph(context);
  if (config.has(Config::kAcquiresSubgraphs)) VisitSubgraph(context, 1);
  if (tracer.FailsAt(Config::kBeforeReplacing)) return kTfLiteError;

  const std::vector<int> claims = ChooseClaims(context, config);
  if (config.has(Config::kPreviews)) Preview(context, claims);
  std::vector<std::vector<int>> batches = {claims};
  if (config.has(Config::kReplacesSingly)) {
    batches.clear();
    for (const int claim : claims) batches.push_back({claim});
  }
  for (const std::vector<int>& batch : batches) {
    if (Replace(context, batch, tracer) != kTfLiteOk) return kTfLiteError;
  }
  LogGraph(context);
  return tracer.FailsAt(Config::kAfterReplacing) ? kTfLiteError : kTfLiteOk;
}

TfLiteStatus CopyFromBufferHandle(TfLiteContext* context, TfLiteDelegate* delegate,
                                  TfLiteBufferHandle handle, TfLiteTensor* tensor) {
  Log("copy delegate=", IdOf(delegate), " handle=", handle, " tensor=", tensor - context->tensors);
  return kTfLiteOk;
}

void FreeBufferHandle(TfLiteContext* /*context*/, TfLiteDelegate* delegate,
                      TfLiteBufferHandle* handle) {
  Log("release delegate=", IdOf(delegate), " handle=", *handle);
}

}  // namespace
}  // namespace delcheck

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count,
                                              void (* /*report_error*/)(const char*)) {
  auto* tracer = new delcheck::Tracer();
  for (size_t i = 0; i < count; ++i) {
    for (const auto& [name, field] : delcheck::kTracerOptions) {
      if (std::strcmp(keys[i], name) == 0) tracer->config.*field = std::stoi(values[i]);
    }
  }
  tracer->Prepare = delcheck::Prepare;
  tracer->CopyFromBufferHandle = delcheck::CopyFromBufferHandle;
  tracer->FreeBufferHandle = delcheck::FreeBufferHandle;
  tracer->flags = tracer->config.flags;
  return tracer;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  delete static_cast<delcheck::Tracer*>(delegate);
}

const char* delcheck_take_trace() {
  static std::string taken;
  taken = std::exchange(delcheck::Trace(), {});
  return taken.c_str();
}
