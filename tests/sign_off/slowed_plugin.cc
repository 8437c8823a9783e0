// Another plugin, with each of its kernels' runs made longer. Its options are `library=PATH` and
// `percent=N`.
#include <dlfcn.h>

#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>

#include "interpreter_shim/abi/context.h"

namespace {

using Create = TfLiteDelegate* (*)(const char* const*, const char* const*, size_t,
                                   void (*)(const char*));

void* library = nullptr;
double share = 0;
decltype(TfLiteDelegate::Prepare) real_prepare = nullptr;
decltype(TfLiteRegistration::invoke) real_invoke = nullptr;
decltype(TfLiteContext::ReplaceNodeSubsetsWithDelegateKernels) real_replace = nullptr;

double BusySeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  const double start = BusySeconds();
  const TfLiteStatus status = real_invoke(context, node);
  const double end = start + (1 + share) * (BusySeconds() - start);
  while (BusySeconds() < end) continue;
  return status;
}

TfLiteStatus Replace(TfLiteContext* context, TfLiteRegistration kernel, const TfLiteIntArray* nodes,
                     TfLiteDelegate* delegate) {
  real_invoke = kernel.invoke;
  kernel.invoke = Invoke;
  context->ReplaceNodeSubsetsWithDelegateKernels = real_replace;
  return real_replace(context, kernel, nodes, delegate);
}

TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  real_replace = context->ReplaceNodeSubsetsWithDelegateKernels;
  context->ReplaceNodeSubsetsWithDelegateKernels = Replace;
  const TfLiteStatus status = real_prepare(context, delegate);
  context->ReplaceNodeSubsetsWithDelegateKernels = real_replace;
  return status;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] TfLiteDelegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count, void (*report)(const char*)) {
  std::map<std::string, std::string> options;
  for (size_t i = 0; i < count; ++i) options[keys[i]] = values[i];
  share = std::strtod(options["percent"].c_str(), nullptr) / 100;
  if (library == nullptr && !options["library"].empty())
    library = dlopen(options["library"].c_str(), RTLD_LAZY);
  if (library == nullptr) return nullptr;
  const auto create = reinterpret_cast<Create>(dlsym(library, "tflite_plugin_create_delegate"));
  TfLiteDelegate* delegate = create(nullptr, nullptr, 0, report);
  real_prepare = delegate->Prepare;
  delegate->Prepare = Prepare;
  return delegate;
}

[[gnu::visibility("default")]] void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  reinterpret_cast<void (*)(TfLiteDelegate*)>(dlsym(library, "tflite_plugin_destroy_delegate"))(
      delegate);
}
}
