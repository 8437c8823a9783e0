#include "harness/judge/calibration.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "harness/cases/acceptance.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/judge/case_judge.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

// Half a step is truncation for rounding, and one or two are what a lookup table costs.
constexpr double kLeastSteps = 0.125;
constexpr double kMostSteps = 2;
// 256 ULP of float32 are a 32nd of one of fp16, so no amount can stand in for a precision.
constexpr double kMostFloat32Ulps = 256;
constexpr double kMostFloat16Ulps = 4;
// An approximation is a whole step off here and there. A wrong zero point is so almost everywhere.
constexpr double kMostWrongShareForWholeSteps = 1.0 / 3;

// The loosest first: where two explain the same results, the earlier one is dropped.
constexpr bool Arithmetic::* kNamedAllowances[] = {&Arithmetic::winograd, &Arithmetic::shader_math,
                                                   &Arithmetic::truncation,
                                                   &Arithmetic::short_multiplier};

using Suspect = Calibrator::Suspect;

using Suspects = std::vector<const Suspect*>;

struct Family {
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  std::string type;
  Suspects suspects;  // Those with wrong values. No arithmetic explains a crash.
};

Suspects StillWrong(const Suspects& suspects, const Arithmetic& arithmetic) {
  Suspects wrong;
  for (const Suspect* suspect : suspects) {
    if (suspect->Judge(arithmetic).outcome == Outcome::kFailed) wrong.push_back(suspect);
  }
  return wrong;
}

bool AllFit(const Suspects& suspects, const Arithmetic& arithmetic) {
  return std::none_of(suspects.begin(), suspects.end(), [&arithmetic](const Suspect* suspect) {
    return suspect->Judge(arithmetic).outcome == Outcome::kFailed;
  });
}

// Nine in ten, so that a rare defect does not hide the arithmetic of its kernel.
bool Explains(const Suspects& before, const Suspects& after) {
  return !before.empty() && after.size() * 10 <= before.size();
}

Arithmetic WithAllNames(Precision precision) {
  Arithmetic arithmetic{precision};
  for (const auto name : kNamedAllowances) arithmetic.*name = true;
  return arithmetic;
}

// A copy has no rounding to allow for.
bool TakesAmounts(const Family& family) {
  const Kernel* kernel = FindKernel(family.op);
  return kernel != nullptr && !kernel->moves_data;
}

double MostUlps(const Family& family, Precision precision) {
  const bool is_short = precision > Precision::kTf32 || family.type == "float16";
  return is_short ? kMostFloat16Ulps : kMostFloat32Ulps;
}

bool LooksStoredAsFp16(const Suspect* suspect) {
  return absl::c_all_of(suspect->observation.steps, [](const StepResult& step) {
    return absl::c_all_of(step.outputs, [](const Array& output) {
      return !IsFloat(output.type) || delcheck::LooksStoredAsFp16(ToNumbers(output));
    });
  });
}

// The lowest precision that the family shows a need of, with every allowance tried before it.
Precision PrecisionNeeded(const Family& family) {
  Arithmetic loosest = WithAllNames(Precision::kFp32);
  if (TakesAmounts(family)) loosest.allowances = {{family.op, family.type, 0, kMostFloat32Ulps}};
  const Suspects in_fp32 = StillWrong(family.suspects, loosest);
  if (in_fp32.empty()) return Precision::kFp32;
  // Winograd's bound at fp16 is wide enough to pass for an fp16 accumulator, so it is tried last.
  Arithmetic direct = WithAllNames(Precision::kTf32);
  direct.winograd = false;
  if (!absl::c_all_of(in_fp32, LooksStoredAsFp16) && Explains(in_fp32, StillWrong(in_fp32, direct)))
    return Precision::kTf32;
  direct.precision = Precision::kFp16Storage;
  const Suspects in_storage = StillWrong(in_fp32, direct);
  direct.precision = Precision::kFp16;
  if (Explains(in_storage, StillWrong(in_storage, direct))) return Precision::kFp16;
  const Suspects left = StillWrong(in_storage, WithAllNames(Precision::kFp16Storage));
  if (Explains(in_fp32, left)) return Precision::kFp16Storage;
  // Winograd's bound at fp16 would cover bfloat16 too.
  direct.precision = Precision::kBf16;
  if (Explains(in_fp32, StillWrong(in_fp32, direct))) return Precision::kBf16;
  for (const Precision precision : {Precision::kFp16, Precision::kBf16}) {
    if (Explains(left, StillWrong(left, WithAllNames(precision)))) return precision;
  }
  return Precision::kFp32;
}

// A small bug in one operator fits fp16 too, and wrong codes have many likelier causes. So it takes
// two float32 operators, or half of all that are claimed.
Precision ChoosePrecision(const std::vector<Family>& families) {
  std::vector<Precision> needs;
  for (const Family& family : families) {
    if (family.type == "float32") needs.push_back(PrecisionNeeded(family));
  }
  if (needs.empty()) return Precision::kFp32;
  std::sort(needs.rbegin(), needs.rend());
  return needs[needs.size() > 2 ? 1 : 0];
}

// Starts with every name, and drops each one that no result depends on.
Arithmetic ChooseNames(const std::vector<Family>& families, Precision precision) {
  Arithmetic arithmetic = WithAllNames(precision);
  Suspects evidence;
  for (const Family& family : families) {
    const Suspects left = StillWrong(family.suspects, arithmetic);
    if (!Explains(family.suspects, left)) continue;
    for (const Suspect* suspect : family.suspects) {
      if (std::count(left.begin(), left.end(), suspect) == 0) evidence.push_back(suspect);
    }
  }
  for (const auto name : kNamedAllowances) {
    arithmetic.*name = false;
    if (!AllFit(evidence, arithmetic)) arithmetic.*name = true;
  }
  return arithmetic;
}

double MedianWrongShare(const Suspects& suspects) {
  std::vector<double> shares;
  for (const Suspect* suspect : suspects) {
    const std::optional<Mismatch>& mismatch = suspect->strict_result.findings.back().mismatch;
    shares.push_back(mismatch ? static_cast<double>(mismatch->wrong_elements) /
                                    static_cast<double>(mismatch->elements)
                              : 1);
  }
  std::sort(shares.begin(), shares.end());
  return shares[shares.size() / 2];
}

// The least power of two, of steps or else of ULP, that makes all of the family right.
std::optional<Allowance> ChooseAmount(const Family& family, Arithmetic arithmetic) {
  if (!TakesAmounts(family)) return std::nullopt;
  const double most_steps =
      MedianWrongShare(family.suspects) <= kMostWrongShareForWholeSteps ? kMostSteps : 0.5;
  Allowance& allowance = arithmetic.allowances.emplace_back();
  allowance = {family.op, family.type, most_steps, MostUlps(family, arithmetic.precision)};
  if (!AllFit(family.suspects, arithmetic)) return std::nullopt;

  const auto minimize = [&](double& amount, double least) {
    const double most = std::exchange(amount, 0);
    while (amount < most && !AllFit(family.suspects, arithmetic)) {
      amount = std::max(2 * amount, least);
    }
  };
  minimize(allowance.steps, kLeastSteps);
  minimize(allowance.ulps, 1);
  return allowance;
}

// An operator with a defect in one type gets no amount in another: on small numbers, the same
// defect may be less than a step.
void AddAmounts(std::vector<Family>& families, Arithmetic& arithmetic) {
  std::vector<std::pair<Family*, Allowance>> candidates;
  std::set<TfLiteBuiltinOperator> defective;
  for (Family& family : families) {
    if (family.suspects.empty()) continue;
    if (const std::optional<Allowance> amount = ChooseAmount(family, arithmetic)) {
      candidates.emplace_back(&family, *amount);
    } else {
      defective.insert(family.op);
    }
  }
  for (const auto& [family, amount] : candidates) {
    if (defective.count(family->op) > 0) continue;
    arithmetic.allowances.push_back(amount);
    family->suspects.clear();
  }
}

void KeepStillWrong(std::vector<Family>& families, const Arithmetic& arithmetic) {
  for (Family& family : families) family.suspects = StillWrong(family.suspects, arithmetic);
}

// Leaves in each family what stays wrong.
Arithmetic Fit(std::vector<Family>& families) {
  const Precision precision = ChoosePrecision(families);
  if (precision != Precision::kFp32) KeepStillWrong(families, {precision});
  Arithmetic arithmetic = ChooseNames(families, precision);
  if (!AllowSpecs(arithmetic).empty()) KeepStillWrong(families, arithmetic);
  AddAmounts(families, arithmetic);
  return arithmetic;
}

std::string FamilyName(const CaseLabel& label) { return absl::StrCat(label.op, "/", label.type); }

// One for each operator and type that is claimed.
std::vector<Family> GroupByFamily(const std::vector<CaseResult>& results,
                                  const std::map<std::string, Suspect>& suspects) {
  std::map<std::string, Family> by_name;
  for (const CaseResult& result : results) {
    const std::optional<TfLiteBuiltinOperator> op = ParseOperatorName(result.label.op);
    if (!op || result.outcome == Outcome::kDeclined || result.outcome == Outcome::kNotRun) continue;
    Family& family =
        by_name.emplace(FamilyName(result.label), Family{*op, result.label.type}).first->second;
    const auto suspect = suspects.find(result.label.id);
    if (suspect != suspects.end()) family.suspects.push_back(&suspect->second);
  }
  std::vector<Family> families;
  for (auto& [name, family] : by_name) families.push_back(std::move(family));
  return families;
}

}  // namespace

Calibration Calibrator::Conclude(std::vector<CaseResult> results) const {
  std::vector<Family> families = GroupByFamily(results, suspects_);
  Calibration calibration{Fit(families)};
  std::map<std::string, CaseResult> still_wrong;
  for (const Family& family : families) {
    for (const Suspect* suspect : family.suspects) {
      still_wrong[suspect->test_case.label.id] = suspect->Judge(calibration.arithmetic);
    }
  }
  std::map<std::string, Leftover> leftovers;
  for (CaseResult& result : results) {
    if (const auto again = still_wrong.find(result.label.id); again != still_wrong.end()) {
      result = again->second;
    } else if (suspects_.count(result.label.id) > 0) {
      result.outcome = Outcome::kPassed;
    }
    calibration.tally.Count(result.outcome);
    if (result.outcome != Outcome::kFailed) continue;
    const std::string name = FamilyName(result.label);
    ++leftovers.emplace(name, Leftover{name, 0, result}).first->second.cases;
  }
  for (auto& [name, leftover] : leftovers) calibration.leftovers.push_back(std::move(leftover));
  return calibration;
}

CaseResult Calibrator::Suspect::Judge(const Arithmetic& arithmetic) const {
  return JudgeCase(test_case, observation, {arithmetic});
}

CaseResult Calibrator::Judge(const Case& test_case, const Observation& observation) {
  CaseResult result = JudgeCase(test_case, observation, Acceptance());
  const auto is_of_values = [](const Finding& each) { return IsOf(each.rule, kAboutValues); };
  if (result.outcome == Outcome::kFailed && absl::c_any_of(result.findings, is_of_values)) {
    const std::lock_guard lock(mutex_);
    suspects_[test_case.label.id] = {test_case, observation, result};
  }
  return result;
}

std::string RenderConfig(const Calibration& calibration) {
  const Tally& tally = calibration.tally;
  if (tally.claimed() == 0) return "# The delegate claimed no case, so there is nothing to fit.\n";
  std::string text = absl::StrCat("# Fits ", WithCommas(tally.passed + tally.unjudged), " of the ",
                                  Counted(tally.claimed(), "claimed case"), ".\n");
  if (tally.not_run > 0)
    absl::StrAppend(&text, "# Not run: ", Counted(tally.not_run, "case"), ".\n");
  absl::StrAppend(&text, "format = 1\nprecision = \"",
                  PrecisionName(calibration.arithmetic.precision), "\"\n");
  if (const std::vector<std::string> specs = AllowSpecs(calibration.arithmetic); !specs.empty()) {
    text += "allow = [\n";
    for (const std::string& spec : specs) absl::StrAppend(&text, "  \"", spec, "\",\n");
    text += "]\n";
  }
  for (const Leftover& leftover : calibration.leftovers) {
    const Finding& finding = leftover.example.findings.back();
    absl::StrAppend(&text, "\n# Still wrong: ", leftover.family, ", ",
                    Counted(leftover.cases, "case"), ", such as ", leftover.example.label.id, "\n",
                    "#   ", Describe(finding.rule).id, ": ", Printable(finding.message), "\n");
  }
  return text;
}

}  // namespace delcheck
