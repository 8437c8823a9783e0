// --precision and --allow, to and from text.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

inline constexpr Precision kPrecisions[] = {Precision::kFp32, Precision::kTf32,
                                            Precision::kFp16Storage, Precision::kFp16,
                                            Precision::kBf16};

// The errors of fp16 tensors often fit tf32, but tf32 leaves results with all their bits.
bool LooksStoredAsFp16(const std::vector<double>& results);

absl::StatusOr<Precision> ParsePrecision(const std::string& text);
// `spec` is a name ("winograd") or an amount ("DEPTHWISE_CONV_2D/int8:steps=1").
absl::Status AddAllowance(const std::string& spec, Arithmetic& arithmetic);

std::string PrecisionName(Precision precision);

// What AddAllowance takes to give the same arithmetic.
std::vector<std::string> AllowSpecs(const Arithmetic& arithmetic);

}  // namespace delcheck
