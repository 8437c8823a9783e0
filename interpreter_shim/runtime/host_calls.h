// Calls from a kernel or a delegate into the host, through its context.
#pragma once

#include "absl/functional/function_ref.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

class Subgraph;

// Fills the slots that work in every phase. The six that do not are delegation's.
void InstallKernelCallbacks(TfLiteContext& context);

// Runs `body`, unless the caller is a delegate and the observer fails the call.
TfLiteStatus ServeHostCall(const TfLiteContext* context, HostCall::Kind kind,
                           absl::FunctionRef<TfLiteStatus(Subgraph&)> body);

// What a slot does in a phase in which it is not available.
TfLiteStatus RefuseHostCall(const TfLiteContext* context, HostCall::Kind kind);

}  // namespace delcheck
