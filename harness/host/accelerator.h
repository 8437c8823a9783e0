// LiteRT 2 accelerators. What one creates is an ordinary delegate, which runs on the shim.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "harness/cases/delegate_spec.h"
#include "harness/host/accelerator_settings.h"
#include "harness/host/delegate_library.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

class Interpreter;

// The name of the GPU accelerator that ai-edge-litert brings.
inline constexpr char kBundledAccelerator[] = "litert:gpu";

inline constexpr char kDriverAdvice[] =
    "a GPU accelerator needs a driver that it accepts. For Vulkan without a GPU, install "
    "libvulkan1 and lavapipe 25 or later (conda-forge's mesa-lavapipe, or mesa-vulkan-drivers from "
    "Debian's backports), and name its ICD file in VK_DRIVER_FILES";

// Goes by the name or by what the file at `path` exports, and loads nothing. A library that is
// a classic delegate too counts as that.
bool IsAccelerator(const DelegateSpec& spec, const std::string& path);

// LiteRT's opaque options: TOML by identifier. A key is the GPU's, unless it reads IDENTIFIER/KEY.
std::map<std::string, std::string> OpaqueOptions(const DelegateOptions& options,
                                                 Precision precision);

// The library is never closed.
absl::StatusOr<DelegateFactory> OpenAccelerator(const std::string& name, std::string path,
                                                const AcceleratorSettings& settings);

// Gives the interpreter the external context that an accelerator's delegate expects. Keep it for as
// long as the interpreter. Null for any other delegate.
std::shared_ptr<TfLiteExternalContext> AttachBufferContext(const TfLiteDelegate* delegate,
                                                           Interpreter& interpreter);

}  // namespace delcheck
