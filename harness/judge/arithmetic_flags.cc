#include "harness/judge/arithmetic_flags.h"

#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

struct NamedAllowance {
  const char* name;
  bool Arithmetic::* flag;
};

constexpr NamedAllowance kNamedAllowances[] = {
    {"winograd", &Arithmetic::winograd},
    {"short-multiplier", &Arithmetic::short_multiplier},
    {"truncation", &Arithmetic::truncation},
    {"shader-math", &Arithmetic::shader_math},
};

std::string Tidy(absl::string_view text) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
}

// "OPERATOR", "OPERATOR/TYPE", with '*' for any.
absl::Status ParseScope(const std::string& text, Allowance& allowance) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  if (Tidy(parts.first) != "*") {
    allowance.op = ParseOperatorName(Tidy(parts.first));
    if (!allowance.op.has_value()) {
      return InvalidInput("there is no operator '", parts.first, "'");
    }
  }
  const std::string type = Tidy(parts.second);
  if (type.empty() || type == "*") return absl::OkStatus();
  if (type != "dynamic-range" && !ParseTypeName(type).has_value()) {
    return InvalidInput("there is no type '", parts.second, "'");
  }
  allowance.type = type;
  return absl::OkStatus();
}

// "steps=N" or "ulps=N".
absl::Status ParseAmount(absl::string_view text, Allowance& allowance) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('=', 1));
  const std::string unit = Tidy(parts.first);
  if (unit != "steps" && unit != "ulps") {
    return InvalidInput("the amount must be steps=N or ulps=N");
  }
  double& amount = unit == "steps" ? allowance.steps : allowance.ulps;
  if (!absl::SimpleAtod(parts.second, &amount) || !std::isfinite(amount) || amount <= 0) {
    return InvalidInput(unit, " must be a positive number, not '", parts.second, "'");
  }
  return absl::OkStatus();
}

absl::Status Allow(const std::string& spec, Arithmetic& arithmetic) {
  for (const NamedAllowance& named : kNamedAllowances) {
    if (Tidy(spec) != named.name) continue;
    arithmetic.*named.flag = true;
    return absl::OkStatus();
  }
  const size_t colon = spec.find(':');
  if (colon == std::string::npos) {
    return InvalidInput(
        "use winograd, short-multiplier, truncation, shader-math, or an amount such as "
        "DEPTHWISE_CONV_2D/int8:steps=1 or TANH:ulps=50");
  }
  Allowance& allowance = arithmetic.allowances.emplace_back();
  DELCHECK_RETURN_IF_ERROR(ParseScope(spec.substr(0, colon), allowance));
  for (const absl::string_view amount : absl::StrSplit(spec.substr(colon + 1), ',')) {
    DELCHECK_RETURN_IF_ERROR(ParseAmount(amount, allowance));
  }
  return absl::OkStatus();
}

// Short where that reads back as the same number.
std::string AmountText(double amount) {
  const std::string brief = absl::StrCat(amount);
  double parsed = 0;
  return absl::SimpleAtod(brief, &parsed) && parsed == amount ? brief
                                                              : absl::StrFormat("%.17g", amount);
}

}  // namespace

absl::StatusOr<Precision> ParsePrecision(const std::string& text) {
  for (const Precision precision : kPrecisions) {
    if (Tidy(text) == PrecisionName(precision)) return precision;
  }
  return InvalidInput("unknown precision '", text, "': use fp32, tf32, fp16-storage, fp16 or bf16");
}

absl::Status AddAllowance(const std::string& spec, Arithmetic& arithmetic) {
  const absl::Status status = Allow(spec, arithmetic);
  return status.ok() ? status : InvalidInput("cannot allow '", spec, "': ", status.message());
}

std::string PrecisionName(Precision precision) {
  constexpr const char* kNames[] = {"fp32", "tf32", "fp16-storage", "fp16", "bf16"};
  return kNames[static_cast<int>(precision)];
}

bool LooksStoredAsFp16(const std::vector<double>& results) {
  return absl::c_all_of(results,
                        [](double x) { return !std::isfinite(x) || kFloat16Grid.Holds(x); });
}

std::vector<std::string> AllowSpecs(const Arithmetic& arithmetic) {
  std::vector<std::string> specs;
  for (const NamedAllowance& named : kNamedAllowances) {
    if (arithmetic.*named.flag) specs.emplace_back(named.name);
  }
  for (const Allowance& allowance : arithmetic.allowances) {
    std::string amounts;
    if (allowance.steps > 0) absl::StrAppend(&amounts, ",steps=", AmountText(allowance.steps));
    if (allowance.ulps > 0) absl::StrAppend(&amounts, ",ulps=", AmountText(allowance.ulps));
    if (amounts.empty()) continue;
    specs.push_back(absl::StrCat(allowance.op.has_value() ? OperatorName(*allowance.op) : "*",
                                 allowance.type.empty() ? "" : "/", allowance.type, ":",
                                 amounts.substr(1)));
  }
  return specs;
}

}  // namespace delcheck
