// Each kind of number has a rule that bounds one element. A rule is a small value with only inline
// arithmetic and no branch in it, so that it runs on several elements at once.
#include "interpreter_shim/kernels/intervals.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "interpreter_shim/kernels/channels.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck {
namespace {

// Our own arithmetic is double: this is 32 of its roundings.
constexpr double kOwnRoundoff = 0x1p-48;

// One element of an Expectation and of the Operand beside it. As it starts, it cannot be judged.
struct Element {
  double exact = 0;
  double handed_on = 0;
  double radius = kInfinity;
  double lowest = -kInfinity;
  double highest = kInfinity;
  double noise = 0;
  double drift = 0;

  // The radius covers the legal values, and the unrounded ones from `low` to `high`.
  void SetRadius(double low, double high) { radius = std::max(handed_on - low, high - handed_on); }
};

double Clamp(double x, Range range) { return delcheck::Clamp(x, range.lowest, range.highest); }

// The lowest that `x` may become on its way to `grid`.
class LowestOnGrid {
 public:
  LowestOnGrid(const FloatGrid& grid, const Conditions& conditions)
      : grid_(grid), truncation_(conditions.truncation) {
    if (!conditions.may_flush()) return;
    // XNNPACK's exponentials lose results up to 1.23 times the smallest normal float32.
    flush_below_ = grid.smallest_normal * (grid.roundoff == kFloat16Roundoff ? 1 : 2);
  }

  const FloatGrid& grid() const { return grid_; }
  double Flushed(double x) const { return ZeroUnless(!And(x > 0, x < flush_below_), x); }
  double operator()(double x) const { return grid_.LowestRounding(Flushed(x), truncation_); }

 private:
  FloatGrid grid_;
  bool truncation_;
  double flush_below_ = 0;
};

// A type's own format, or the declared one where that has fewer bits.
FloatGrid Coarser(const FloatGrid& own, const Conditions& conditions) {
  const FloatGrid& declared = conditions.working_grid;
  if (!conditions.narrows() || own.roundoff >= declared.roundoff) return own;
  return {declared.roundoff, std::max(own.smallest_normal, declared.smallest_normal),
          std::min(own.largest, declared.largest)};
}

// How a real result gets into a tensor of any float type, under any conditions.
class FloatStorage {
 public:
  FloatStorage(TfLiteType type, const Conditions& conditions)
      : stored_(GridOf(type), conditions),
        coarse_(Coarser(GridOf(type), conditions), conditions),
        working_(coarse_.grid().roundoff < kFloat32Roundoff ? kFloat64Grid : kFloat32Grid),
        truncation_(conditions.truncation) {}

  const FloatGrid& coarsest_grid() const { return coarse_.grid(); }
  bool Holds(double x) const { return stored_.grid().Holds(x); }
  double Nearest(double x) const { return stored_.grid().LowestRounding(x, /*truncation=*/false); }

  // A delegate may round to float32 first, and need not round to 16 bits at all.
  double Lowest(double x) const {
    const double wide = std::min(x, working_.LowestRounding(x, truncation_));
    return std::min(stored_(wide), coarse_(wide));
  }

 private:
  LowestOnGrid stored_;  // The type's own.
  LowestOnGrid coarse_;  // That, or the declared one.
  FloatGrid working_;    // float32, unless the type is wider.
  bool truncation_;
};

// The same for the usual case, where the processor can do it: float32, rounded to nearest. Its tie
// rule loses nothing, because an end that needs rounding has been moved outward by kOwnRoundoff.
class Float32Storage {
 public:
  explicit Float32Storage(const Conditions& conditions) : stored_(kFloat32Grid, conditions) {}

  static const FloatGrid& coarsest_grid() { return kFloat32Grid; }
  static bool Holds(double x) { return IsFloat32(x); }
  static double Nearest(double x) { return static_cast<float>(x); }
  double Lowest(double x) const { return Nearest(stored_.Flushed(x)); }

 private:
  LowestOnGrid stored_;
};

template <typename Storage>
class FloatRule {
 public:
  FloatRule(const Storage& storage, Range clamp, const Conditions& conditions)
      : storage_(storage),
        clamp_(clamp),
        moves_data_(conditions.moves_data),
        allowed_ulps_(conditions.allowed_ulps),
        shared_roundoff_(std::max(storage.coarsest_grid().roundoff, conditions.factor_roundoff)),
        stalls_within_(conditions.narrows() ? 2 : 0),
        underflow_(conditions.working_grid.Spacing(0)) {}

  [[gnu::always_inline]] Element operator()(double value, double own_error,
                                            double own_noise) const {
    const FloatGrid& coarse = storage_.coarsest_grid();
    const double exact = Clamp(value, clamp_);
    const double magnitude = std::abs(value);
    const double spacing = coarse.Spacing(value);
    const double allowed = allowed_ulps_ * spacing;
    const double given = own_error + allowed;
    const double own_rounding = kOwnRoundoff * (magnitude + given);
    // A relative bound misses what the last steps lose to gradual underflow.
    const double error = given + ZeroUnless(Or(given > 0, !storage_.Holds(value)), own_rounding) +
                         ZeroUnless(own_error > 0, underflow_);

    const double low = Clamp(value - error, clamp_);
    const double high = Clamp(value + error, clamp_);
    Element element = {exact, storage_.Nearest(exact)};
    element.lowest = storage_.Lowest(low);
    element.highest = -storage_.Lowest(-high);
    element.SetRadius(std::min(low, element.lowest), std::max(high, element.highest));

    // A result that is clamped, exact, subnormal or stalled says nothing about rounding.
    const double room = std::min(low - clamp_.lowest, clamp_.highest - high);
    const double least = std::max(coarse.smallest_normal, stalls_within_ * own_error);
    const bool fits = magnitude + given <= coarse.largest;
    const bool tells = And(fits, std::min(room, error) > 0, magnitude >= least);
    element.noise = ZeroUnless(tells, own_noise + spacing + allowed);
    // A rounded constant factor, such as the 1/n of a mean, and a bias that all outputs share each
    // move every result the same way, by up to one rounding.
    element.drift = ZeroUnless(tells, 2 * shared_roundoff_ * magnitude + allowed);

    const bool copied = And(moves_data_, !(magnitude < kInfinity), !(own_error > 0));
    element.handed_on = Choose(fits, element.handed_on, exact);
    element.radius = Choose(fits, element.radius, ZeroUnless(!copied, kInfinity));
    element.lowest = Choose(fits, element.lowest, Choose(copied, exact, -kInfinity));
    element.highest = Choose(fits, element.highest, Choose(copied, exact, kInfinity));
    return element;
  }

 private:
  Storage storage_;
  Range clamp_;
  bool moves_data_;
  double allowed_ulps_;
  double shared_roundoff_;
  // An honest fp16 accumulator stalls on a sum that is within this many of its errors of 0.
  double stalls_within_;
  double underflow_;
};

// With `kNarrows`, the real result may be rounded to 16 bits before it is quantized.
template <bool kNarrows>
class QuantizedRule {
 public:
  QuantizedRule(const ChannelRun& run, Range codes, Range clamp, const Conditions& conditions)
      : scale_(run.scale),
        zero_point_(run.zero_point),
        codes_(codes),
        reals_{Real(codes.lowest), Real(codes.highest)},
        clamp_(clamp),
        allowed_steps_(conditions.allowed_steps),
        counted_steps_(codes.highest < 0x1p16 ? zero_point_ - codes.lowest : 0),
        working_(conditions.working_grid, conditions) {}

  [[gnu::always_inline]] Element operator()(double value, double own_error,
                                            double own_noise) const {
    const double steps = Clamp(value, clamp_) / scale_;
    Element element = {Clamp(steps + zero_point_, codes_),
                       Real(Clamp(RoundHalfAway(steps) + zero_point_, codes_))};
    const double error = own_error + allowed_steps_ * scale_;
    const bool fits = std::abs(value) + error <= working_.grid().largest;

    const double low = Clamp(value - error, clamp_);
    const double high = Clamp(value + error, clamp_);
    const double lowest = Clamp(LowestSteps(low) + zero_point_, codes_);
    const double highest = Clamp(zero_point_ - LowestSteps(-high), codes_);
    element.SetRadius(std::min(Real(lowest), Clamp(low, reals_)),
                      std::max(Real(highest), Clamp(high, reals_)));
    element.radius = Choose(fits, element.radius, kInfinity);
    element.lowest = Choose(fits, lowest, -kInfinity);
    element.highest = Choose(fits, highest, kInfinity);

    // Results that are clamped, or crowd within a step of 0, all round the same way.
    const bool tells = And(fits, low > std::max(clamp_.lowest, reals_.lowest),
                           high < std::min(clamp_.highest, reals_.highest), std::abs(steps) >= 2);
    // Double rounding leans by up to a quarter of a step, and a tie rule by half a step at a tie.
    // A 15-bit multiplier and a short float scale every result alike.
    const bool tie = std::abs(steps - std::floor(steps) - 0.5) < 0x1p-10;
    const double scaling_error = kNarrows ? 2 * working_.grid().roundoff : 0x1p-15;
    const double drift = Choose(tie, 0.5, 0.25) + scaling_error * std::abs(steps) + allowed_steps_;
    element.drift = ZeroUnless(tells, drift);
    element.noise = ZeroUnless(tells, own_noise / scale_ + 0.5 + drift);
    return element;
  }

 private:
  double Real(double code) const { return scale_ * (code - zero_point_); }

  // The fewest whole steps for a real `x`, by any tie rule. A float32 quantizer rounds the scale's
  // reciprocal, `x`, their product and the sum with the zero point. One that counts up from the
  // lowest value rounds both ends of the range, its width, the distance, their quotient and that
  // times the number of steps.
  double LowestSteps(double x) const {
    if constexpr (kNarrows) x = std::min(x, working_(x));
    const double steps = x / scale_;
    const double slack = kFloat32Roundoff * (4 * std::abs(steps) +
                                             std::max(std::abs(zero_point_), 6 * counted_steps_));
    return std::ceil(steps - slack - 0.5);
  }

  double scale_;
  double zero_point_;
  Range codes_;
  Range reals_;  // What the codes stand for.
  Range clamp_;
  double allowed_steps_;
  double counted_steps_;  // From the lowest code to 0.
  LowestOnGrid working_;
};

// For integers that are not quantized, and bools. What overflows its type may wrap or saturate.
struct PlainRule {
  Range range;
  Range clamp;

  [[gnu::always_inline]] Element operator()(double value, double error, double /*noise*/) const {
    Element element = {Clamp(value, clamp), Clamp(RoundHalfAway(Clamp(value, clamp)), range)};
    const bool fits = value >= range.lowest && value <= range.highest &&
                      std::abs(value) + error < kFirstInexactInteger;
    if (!fits) return element;
    const auto lowest_whole = [](double x) { return x == std::floor(x) ? x : std::ceil(x - 0.5); };
    element.lowest = Clamp(lowest_whole(Clamp(value - error, clamp)), range);
    element.highest = Clamp(-lowest_whole(-Clamp(value + error, clamp)), range);
    element.SetRadius(element.lowest, element.highest);
    return element;
  }
};

// Calls `visit(rule, begin, end)` for consecutive blocks of the elements.
template <typename Visit>
void ForEachBlock(int64_t count, Range clamp, const TensorFormat& format,
                  const Conditions& conditions, Visit visit) {
  const Range range = RangeOf(format.type);
  ForEachChannelRun(format, count, [&](const ChannelRun& run) {
    const auto apply = [&](const auto& rule) {
      for (int64_t begin = run.begin; begin < run.end; begin += kFillBlock) {
        visit(rule, begin, std::min(begin + kFillBlock, run.end));
      }
    };
    if (format.type == kTfLiteFloat32 && !conditions.narrows() && !conditions.truncation) {
      apply(FloatRule(Float32Storage(conditions), clamp, conditions));
    } else if (IsFloat(format.type)) {
      apply(FloatRule(FloatStorage(format.type, conditions), clamp, conditions));
    } else if (IsPlain(format)) {
      apply(PlainRule{range, clamp});
    } else if (conditions.narrows()) {
      apply(QuantizedRule<true>(run, range, clamp, conditions));
    } else {
      apply(QuantizedRule<false>(run, range, clamp, conditions));
    }
  });
}

// Works in place: `exact`, `lowest` and `noise` come holding a result's values, errors and noise.
template <typename Rule>
void ExpectBlock(const Rule& rule, int64_t begin, int64_t end, Expectation& expectation) {
  const auto bound = [rule, exact = expectation.exact.data(), lowest = expectation.lowest.data(),
                      highest = expectation.highest.data()](int64_t i, double noise) {
    const Element element = rule(exact[i], lowest[i], noise);
    exact[i] = element.exact;
    // Adding 0 turns -0 into 0, which reads better in a message.
    lowest[i] = element.lowest + 0.0;
    highest[i] = element.highest + 0.0;
    return element;
  };
  if (expectation.noise.empty()) {
    return ForEachIndex(begin, end, [bound](int64_t i) { bound(i, 0); });
  }
  ForEachIndex(
      begin, end,
      [bound, noise = expectation.noise.data(), drift = expectation.drift.data()](int64_t i) {
        const Element element = bound(i, noise[i]);
        noise[i] = element.noise;
        drift[i] = element.drift;
      });
}

// `radii` comes holding the result's errors.
template <typename Rule>
void HandOnBlock(const Rule& rule, int64_t begin, int64_t end, const Result& result,
                 Operand& operand) {
  ForEachIndex(begin, end,
               [rule, exact = result.values.data(), values = operand.values.data(),
                radii = operand.radii.data()](int64_t i) {
                 const Element element = rule(exact[i], radii[i], 0);
                 values[i] = element.handed_on;
                 radii[i] = element.radius;
               });
}

// Makes sure of `end` elements, on the way to `count`.
void Grow(std::vector<double>& numbers, size_t end, size_t count) {
  numbers.reserve(count);
  if (numbers.size() < end) numbers.resize(end);
}

// Whether it only moves floats, each of which is then the one legal result.
bool IsPlainCopy(const Result& result, const TensorFormat& format, const Conditions& conditions) {
  const auto is_odd = [grid = GridOf(format.type)](double x) {
    return Or(!grid.Holds(x), std::abs(x) > grid.largest);
  };
  return IsFloat(format.type) && !conditions.may_flush() && conditions.allowed_ulps == 0 &&
         result.errors.empty() && result.noise.empty() && result.lowest == -kInfinity &&
         result.highest == kInfinity && !AnyNumber(result.values, is_odd);
}

}  // namespace

Expectation Expect(Result result, const TensorFormat& format, const Conditions& conditions) {
  const size_t count = result.values.size();
  if (IsPlainCopy(result, format, conditions)) {
    // Adding 0 turns -0 into 0, as in ExpectBlock.
    std::vector<double> legal =
        Tabulate(count, [x = result.values.data()](int64_t i) { return x[i] + 0.0; });
    return {format, std::move(result.values), legal, std::move(legal)};
  }
  Expectation expectation = {format, std::move(result.values), std::move(result.errors)};
  if (!IsPlain(format)) expectation.noise = std::move(result.noise);
  ForEachBlock(count, {result.lowest, result.highest}, format, conditions,
               [&](const auto& rule, int64_t begin, int64_t end) {
                 Grow(expectation.lowest, end, count);
                 Grow(expectation.highest, end, count);
                 if (!expectation.noise.empty()) Grow(expectation.drift, end, count);
                 ExpectBlock(rule, begin, end, expectation);
               });
  if (conditions.errors_may_lean) expectation.drift = expectation.noise;
  return expectation;
}

Operand HandOn(const Result& result, const TensorFormat& format, const Conditions& conditions) {
  const size_t count = result.values.size();
  Operand operand = {format,        /*is_constant=*/false, {},
                     result.errors, result.shift,          result.bias_error};
  ForEachBlock(count, {result.lowest, result.highest}, format, conditions,
               [&](const auto& rule, int64_t begin, int64_t end) {
                 Grow(operand.values, end, count);
                 Grow(operand.radii, end, count);
                 HandOnBlock(rule, begin, end, result, operand);
               });
  if (AllZero(operand.radii)) operand.radii = std::vector<double>();
  return operand;
}

}  // namespace delcheck
