// --precision and --allow, to and from text.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// `allow` holds names ("winograd") and amounts ("DEPTHWISE_CONV_2D/int8:steps=1").
absl::StatusOr<Arithmetic> ParseArithmetic(const std::string& precision,
                                           const std::vector<std::string>& allow);

std::string PrecisionName(Precision precision);

// What ParseArithmetic takes as `allow` to give the same arithmetic.
std::vector<std::string> AllowSpecs(const Arithmetic& arithmetic);

}  // namespace delcheck
