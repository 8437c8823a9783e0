#include "harness/judge/compare.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// More samples than this add time and no certainty.
constexpr size_t kMostSamples = 50'000;

// Independent errors stray this many standard errors from their mean about once in 10^15 tests,
// which leaves room for neighbours that share their inputs.
constexpr double kStandardErrors = 8;

constexpr double kPlainSteps = 4;

// The usual size of an error that a whole channel shares, in units of the noise, at most.
constexpr double kSharedError = 0.5;

// Enough digits to tell any two values of the type apart.
std::string NumberText(TfLiteType type, double number) {
  if (IsFloat(type)) return absl::StrFormat("%.9g", number);
  return absl::StrFormat("%.*f", number == std::floor(number) ? 0 : 3, number);
}

std::string LegalText(TfLiteType type, const Mismatch& mismatch) {
  const std::string expected = NumberText(type, mismatch.expected);
  if (mismatch.lowest < mismatch.highest) {
    return absl::StrCat(expected, ", which allows ", NumberText(type, mismatch.lowest), " to ",
                        NumberText(type, mismatch.highest));
  }
  if (mismatch.lowest == mismatch.expected || std::isnan(mismatch.expected)) {
    return absl::StrCat(expected, ", and these inputs leave no room for rounding");
  }
  return absl::StrCat(expected, ", which allows only ", NumberText(type, mismatch.lowest));
}

// The mean of some errors, and how far from 0 chance alone could put it. The float results of one
// channel may share most of their roundings, as when inputs are saturated, and then are one sample.
class Lean {
 public:
  void Add(double error, double sign, size_t channel) {
    if (channel >= channels_.size()) channels_.resize(2 * channel + 1);
    used_channels_ += channels_[channel].count == 0 ? 1 : 0;
    for (Sums* sums : {&all_, &channels_[channel]}) {
      ++sums->count;
      sums->signs += sign;
      sums->errors += sign * error;
    }
    squares_ += error * error;
  }

  double mean() const { return all_.errors / all_.count; }
  double rms() const { return std::sqrt(squares_ / all_.count); }

  // More than the noise, beyond what a few unlucky channels explain.
  bool IsTooLarge() const {
    double shared = 0;
    for (const Sums& sums : channels_)
      shared += sums.errors * sums.errors / std::max(sums.count, 1.0);
    return squares_ - shared > all_.count ||
           rms() > 1 + kStandardErrors * kSharedError / std::sqrt(used_channels_);
  }

  bool Exceeds(double drift) const {
    double seen = 0;
    double most = 0;
    for (const Sums& sums : channels_) {
      seen += std::pow(sums.errors - mean() * sums.count, 2);
      most += std::pow(kSharedError * sums.signs, 2);
    }
    // A few channels tell little of how channels vary.
    constexpr double kDoubt = 30;
    const double others = used_channels_ - 1;
    const double shared =
        others == 0 ? most : std::min(most, seen * std::pow(1 + kDoubt / (others * others), 2));
    const double independent = squares_ - mean() * all_.errors;
    return std::abs(mean()) >
           drift + kStandardErrors * std::sqrt(std::max({independent, shared, 0.0})) / all_.count;
  }

 private:
  struct Sums {
    double count = 0;
    double signs = 0;
    double errors = 0;
  };

  Sums all_;
  std::vector<Sums> channels_;
  double used_channels_ = 0;
  double squares_ = 0;
};

Finding BiasFinding(const std::string& subject, const char* direction, const Lean& lean,
                    size_t count) {
  return {
      Rule::kBias,
      absl::StrFormat("%s leans %s: over %d results, the mean error is %.0f%% of the RMS error, "
                      "which is more than legal rounding or chance explains.",
                      subject, direction, count, 100 * std::abs(lean.mean()) / lean.rms())};
}

// The element furthest outside its interval, if any is. `actual` is as long as the expectation.
std::optional<Mismatch> FindMismatch(const Expectation& expected,
                                     const std::vector<double>& actual) {
  int64_t wrong = 0;
  size_t worst = 0;
  double worst_excess = -1;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (expected.Accepts(i, actual[i])) continue;
    ++wrong;
    double excess = std::max(expected.lowest[i] - actual[i], actual[i] - expected.highest[i]);
    if (std::isnan(excess)) excess = kInfinity;
    if (excess > worst_excess) {
      worst_excess = excess;
      worst = i;
    }
  }
  if (wrong == 0) return std::nullopt;
  return Mismatch{Coordinates(expected.shape, static_cast<int64_t>(worst)),
                  expected.exact[worst],
                  expected.lowest[worst],
                  expected.highest[worst],
                  actual[worst],
                  wrong,
                  static_cast<int64_t>(actual.size())};
}

}  // namespace

std::optional<Finding> Compare(const Expectation& expected, const Array& actual,
                               const std::string& subject) {
  if (!IsNumeric(actual.type) && HasValues(actual.type))
    return Compare(expected, AsNumbers(actual), subject);
  if (actual.type != expected.type || actual.shape != expected.shape) {
    return Finding{Rule::kWrongShape,
                   absl::StrFormat("%s is %s %s, but should be %s %s.", subject,
                                   TypeName(actual.type), ShapeText(actual.shape),
                                   TypeName(expected.type), ShapeText(expected.shape))};
  }
  const size_t bytes = ByteCount(expected.type, ElementCount(expected.shape));
  if (actual.bytes.size() != bytes) {
    return Finding{Rule::kWrongShape, absl::StrFormat("%s has %d bytes, but its shape needs %d.",
                                                      subject, actual.bytes.size(), bytes)};
  }
  // Kernels add, compare and copy a bool's byte, so any other true than 1 changes their results.
  const std::vector<double> numbers =
      actual.type == kTfLiteBool ? std::vector<double>(actual.bytes.begin(), actual.bytes.end())
                                 : ToNumbers(actual);
  const std::optional<Mismatch> mismatch = FindMismatch(expected, numbers);
  if (!mismatch.has_value()) return std::nullopt;
  Finding finding = {
      Rule::kWrongValue,
      absl::StrFormat("%s is %s at [%s], but the exact result is %s. %d of %d elements %s wrong.",
                      subject, NumberText(expected.type, mismatch->actual),
                      absl::StrJoin(mismatch->coordinates, ","),
                      LegalText(expected.type, *mismatch), mismatch->wrong_elements,
                      mismatch->elements, mismatch->wrong_elements == 1 ? "is" : "are")};
  finding.mismatch = mismatch;
  return finding;
}

void ErrorStatistics::Add(const Expectation& expected, const std::vector<double>& actual) {
  const double zero_point =
      IsQuantized(expected) ? static_cast<double>(expected.quantization.zero_points.front()) : 0;
  // Quantized sums are exact, so each result has its own rounding.
  const bool shares =
      IsFloat(expected.type) && expected.shape.size() > 1 && expected.shape.back() > 0;
  const size_t channels = shares ? expected.shape.back() : 1;
  samples_.reserve(std::min(kMostSamples, 2 * expected.noise.size()));
  for (size_t i = 0; i < expected.noise.size() && samples_.size() < kMostSamples; ++i) {
    const double noise = expected.noise[i];
    if (!(noise > 0 && noise < kInfinity)) continue;
    samples_.push_back({expected.exact[i] - zero_point, (actual[i] - expected.exact[i]) / noise,
                        expected.drift[i] / noise,
                        static_cast<int>(shares ? i % channels : samples_.size()), noise});
  }
}

// A long sum of inputs that are quantized at run time may have a worst case beyond its own size.
std::optional<Finding> ErrorStatistics::FindGrossError(const std::string& subject) const {
  constexpr size_t kLeastForGrossError = 16;
  constexpr double kMargin = 4;
  if (samples_.size() < kLeastForGrossError) return std::nullopt;
  double values = 0;
  double errors = 0;
  double noises = 0;
  for (const Sample& sample : samples_) {
    values += sample.exact * sample.exact;
    errors += std::pow(sample.error * sample.noise, 2);
    noises += sample.noise * sample.noise;
  }
  if (!(errors > kMargin * kMargin * noises && errors > kPlainShare * kPlainShare * values))
    return std::nullopt;
  return Finding{
      Rule::kWrongValue,
      absl::StrFormat("%s has an RMS error of %.0f%% of its values, which is %.1f times what legal "
                      "rounding shows. This limit is statistical.",
                      subject, 100 * std::sqrt(errors / values), std::sqrt(errors / noises))};
}

std::optional<Finding> ErrorStatistics::Judge(const std::string& subject) const {
  if (samples_.size() < kLeastSamples) return FindGrossError(subject);
  // The same result, from a repeated input or a repeated run, has the same error: it counts once.
  absl::flat_hash_set<double> seen(samples_.size());
  std::vector<Sample> samples;
  samples.reserve(samples_.size());
  for (const Sample& sample : samples_) {
    if (seen.insert(sample.exact).second) samples.push_back(sample);
  }
  const size_t count = samples.size();
  if (count < kLeastSamples) return std::nullopt;

  Lean upward;
  Lean outward;
  double drift = 0;
  for (const Sample& sample : samples) {
    upward.Add(sample.error, 1, sample.channel);
    outward.Add(sample.error, sample.exact < 0 ? -1 : 1, sample.channel);
    drift += sample.drift / static_cast<double>(count);
  }
  if (upward.IsTooLarge()) {
    return Finding{Rule::kPrecisionLoss,
                   absl::StrFormat("%s is within its bounds, but over %d results its RMS error is "
                                   "%.1f times the most that the declared precision explains.",
                                   subject, count, upward.rms())};
  }
  if (outward.Exceeds(drift) && std::abs(outward.mean()) > std::abs(upward.mean())) {
    return BiasFinding(subject, outward.mean() < 0 ? "toward zero" : "away from zero", outward,
                       count);
  }
  if (upward.Exceeds(drift)) {
    return BiasFinding(subject, upward.mean() < 0 ? "downward" : "upward", upward, count);
  }
  return std::nullopt;
}

double PlainError(double rms, double step) {
  return std::max(kPlainShare * rms, kPlainSteps * step);
}

bool IsNearExact(const Expectation& expected, const std::vector<double>& actual) {
  if (actual.empty() || actual.size() != expected.exact.size() || IsPlain(expected)) return false;
  const double zero =
      IsQuantized(expected) ? static_cast<double>(expected.quantization.zero_points.front()) : 0;
  double values = 0;
  double errors = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    values += std::pow(expected.exact[i] - zero, 2);
    errors += std::pow(actual[i] - expected.exact[i], 2);
  }
  const auto count = static_cast<double>(actual.size());
  return std::isfinite(values) &&
         std::sqrt(errors / count) <
             PlainError(std::sqrt(values / count), IsQuantized(expected) ? 1 : 0) / 2;
}

bool RefusesPlainlyWrong(const Expectation& expected) {
  const std::vector<double>& exact = expected.exact;
  const bool is_quantized = IsQuantized(expected) && !IsFloat(expected.type);
  const double zero =
      is_quantized ? static_cast<double>(expected.quantization.zero_points.front()) : 0;
  const double least = is_quantized ? kPlainSteps : IsFloat(expected.type) ? 0 : 1;

  double squares = 0;
  double count = 0;
  for (const double value : exact) {
    if (!std::isfinite(value)) continue;
    squares += (value - zero) * (value - zero);
    ++count;
  }
  const double rms = count == 0 ? 0 : std::sqrt(squares / count);
  const Range range = RangeOf(expected.type);
  // Trivially so if the change leaves the output as it is, as at the end of the type's range.
  const auto refuses = [&](const auto& change) {
    bool changes = false;
    for (size_t i = 0; i < exact.size(); ++i) {
      const double wrong = std::clamp(change(std::isfinite(exact[i]) ? exact[i] : zero),
                                      range.lowest, range.highest);
      if (std::abs(wrong - exact[i]) < least || wrong == exact[i]) continue;
      if (!expected.Accepts(i, wrong)) return true;
      changes = true;
    }
    return !changes;
  };
  const double shift = rms > 0 ? std::max(kPlainShare * rms, least) : std::max(least, kPlainShare);
  for (const double sign : {1, -1}) {
    if (!refuses([&](double x) { return x + sign * shift; })) return false;
    if (kPlainShare * rms >= least &&
        !refuses([&](double x) { return x + sign * kPlainShare * (x - zero); }))
      return false;
  }
  return rms < least || refuses([zero](double /*x*/) { return zero; });
}

}  // namespace delcheck
