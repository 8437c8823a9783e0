#include "interpreter_shim/runtime/subgraph_ports.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"

namespace delcheck {
namespace {

// Calls `visit(source, target, position)` for each position at which both sides have a tensor.
template <typename Visit>
TfLiteStatus ForEachPair(const Ports& from, const Ports& to, Visit visit) {
  for (int i = 0; i < to.size(); ++i) {
    if (from[i] != nullptr && to[i] != nullptr)
      DELCHECK_RETURN_IF_FAILED(visit(*from[i], *to[i], i));
  }
  return kTfLiteOk;
}

bool IsBorrowed(const TfLiteTensor& tensor) { return tensor.allocation_type == kTfLiteCustom; }

TfLiteStatus PayForCopying(const Ports& ports) {
  size_t bytes = 0;
  for (int i = 0; i < ports.size(); ++i) bytes += ports[i] != nullptr ? ports[i]->bytes : 0;
  Host& host = ports.graph.host();
  DELCHECK_RETURN_IF_FAILED(host.Report(host.budget.CheckCopy(bytes)));
  return host.Report(host.budget.Spend(bytes + kStepsPerElement * ports.size()));
}

// A loop's state has none if the node omits the operand that it starts from.
TfLiteStatus CheckHasData(const Ports& ports, int position) {
  if (ports[position]->data.raw != nullptr || ports[position]->bytes == 0) return kTfLiteOk;
  return ports.graph.host().Fail(absl::StrCat("tensor ", ports.indices[position], " of subgraph ",
                                              ports.graph.index(), " lacks data"));
}

TfLiteStatus Store(const Array& value, TfLiteTensor& target, Subgraph& owner) {
  if (target.allocation_type == kTfLiteDynamic) {
    DELCHECK_RETURN_IF_FAILED(owner.tensors().Resize(target, MakeIntArray(value.shape)));
    DELCHECK_RETURN_IF_FAILED(owner.tensors().ResizeHeapData(target, value.bytes.size()));
  }
  const bool writable =
      target.allocation_type != kTfLiteMmapRo && (target.data.raw != nullptr || target.bytes == 0);
  if (!writable || target.bytes != value.bytes.size()) {
    return owner.host().Fail(absl::StrCat("a value of the shape ", ShapeText(value.shape),
                                          " does not fit the tensor that is to receive it"));
  }
  owner.tensors().ReplaceDims(target, MakeIntArray(value.shape));
  std::copy(value.bytes.begin(), value.bytes.end(), target.data.uint8);
  return kTfLiteOk;
}

}  // namespace

TfLiteStatus ShapeInputsLike(const Ports& from, Subgraph& callee) {
  const Ports inputs = Ports::InputsOf(callee);
  return ForEachPair(from, inputs, [&](const TfLiteTensor& source, TfLiteTensor& target, int i) {
    if (source.type != target.type) {
      return callee.host().Fail(
          absl::StrCat("input ", i, " of subgraph ", callee.index(), " has another type"));
    }
    return callee.ResizeInput(inputs.indices[i], ToVector(source.dims));
  });
}

TfLiteStatus ShapeOutputsLike(const Ports& from, const Ports& outputs) {
  return ForEachPair(from, outputs, [&](const TfLiteTensor& source, TfLiteTensor& target, int i) {
    if (source.type != target.type) {
      return outputs.graph.host().Fail(absl::StrCat("output ", i, " has another type"));
    }
    return outputs.graph.tensors().Resize(target, MakeIntArray(ToVector(source.dims)));
  });
}

void MakeDynamic(const Ports& outputs) {
  for (int i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != nullptr)
      outputs.graph.tensors().SetAllocationType(*outputs[i], kTfLiteDynamic);
  }
}

void MarkBorrowed(const Ports& ports) {
  for (int i = 0; i < ports.size(); ++i) {
    TfLiteTensor* tensor = ports[i];
    if (tensor != nullptr && tensor->allocation_type == kTfLiteArenaRw) {
      tensor->allocation_type = kTfLiteCustom;
    }
  }
}

TfLiteStatus Lend(const Ports& from, const Ports& to) {
  return ForEachPair(from, to, [&](const TfLiteTensor& source, TfLiteTensor& target, int i) {
    if (!IsBorrowed(target)) return kTfLiteOk;
    if (target.bytes > source.bytes) {
      return to.graph.host().Fail(absl::StrCat("subgraph ", to.graph.index(),
                                               " was prepared for a larger value at position ", i));
    }
    target.data = source.data;
    return kTfLiteOk;
  });
}

TfLiteStatus PassArguments(const Ports& from, Subgraph& callee) {
  const Ports inputs = Ports::InputsOf(callee);
  DELCHECK_RETURN_IF_FAILED(ShapeInputsLike(from, callee));
  // Kernels of the real runtime see such an input with no data and no bytes while they prepare.
  ForEachPair(from, inputs, [](const TfLiteTensor&, TfLiteTensor& target, int /*position*/) {
    if (IsBorrowed(target)) {
      target.data.raw = nullptr;
      target.bytes = 0;
    }
    return kTfLiteOk;
  });
  DELCHECK_RETURN_IF_FAILED(callee.Allocate());
  return ForEachPair(from, inputs, [&](const TfLiteTensor& source, TfLiteTensor& target, int i) {
    DELCHECK_RETURN_IF_FAILED(CheckHasData(from, i));
    if (!IsBorrowed(target)) return Store(ContentsOf(source), target, callee);
    target.data = source.data;
    target.bytes = source.bytes;
    return kTfLiteOk;
  });
}

TfLiteStatus CopyValues(const Ports& from, const Ports& to) {
  DELCHECK_RETURN_IF_FAILED(PayForCopying(from));
  std::vector<std::optional<Array>> values(to.size());
  DELCHECK_RETURN_IF_FAILED(
      ForEachPair(from, to, [&](const TfLiteTensor& source, const TfLiteTensor& target, int i) {
        DELCHECK_RETURN_IF_FAILED(CheckHasData(from, i));
        const bool in_place = source.data.raw != nullptr && source.data.raw == target.data.raw;
        if (!in_place) values[i] = ContentsOf(source);
        return kTfLiteOk;
      }));
  for (int i = 0; i < to.size(); ++i) {
    if (!values[i]) continue;
    DELCHECK_RETURN_IF_FAILED(Store(*values[i], *to[i], to.graph));
    to[i]->delegate = from[i]->delegate;  // As TfLiteTensorCopy does. The handle stays behind.
  }
  return kTfLiteOk;
}

TfLiteStatus RunCallee(Subgraph& callee) {
  // A subgraph without nodes takes time too.
  DELCHECK_RETURN_IF_FAILED(callee.host().Report(callee.host().budget.Spend(kStepsPerNode)));
  DELCHECK_RETURN_IF_FAILED(callee.Invoke());
  return callee.MakeOutputsReadable();
}

void DismissCallee(Subgraph& callee) {
  const RuntimeOptions& options = callee.host().options;
  if (options.preserve_all_tensors) return;
  callee.ReleaseArena();
  for (const Ports& ports : {Ports::InputsOf(callee), Ports::OutputsOf(callee)}) {
    for (int i = 0; i < ports.size(); ++i) {
      TfLiteTensor* tensor = ports[i];
      if (tensor == nullptr) continue;
      if (tensor->allocation_type == kTfLiteDynamic) callee.tensors().FreeHeapData(*tensor);
      // The caller's memory is about to move, and no pointer that a delegate sees may dangle.
      if (options.strict && IsBorrowed(*tensor)) tensor->data.raw = nullptr;
    }
  }
}

}  // namespace delcheck
