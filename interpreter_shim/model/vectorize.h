// Loops that the compiler turns into vector code, for the widest vectors that the processor has.
// Each element goes through the same operations in the same order at any width, so results are the
// same on every machine. The flags that this needs are set for interpreter_shim's own sources.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace delcheck {

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2"), gnu::flatten]] void WithAvx2(Work work) {
  work();
}

template <typename Work>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void WithAvx512(Work work) {
  work();
}

// No processor has these two without the other two.
inline bool HasAvx512() {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}
#endif

// Calls `work()`, compiled for the processor at hand together with all that is inlined into it.
template <typename Work>
void WithWidestVectors(Work work) {
#ifdef __x86_64__
  if (HasAvx512()) return WithAvx512(work);
  if (__builtin_cpu_supports("avx2")) return WithAvx2(work);
#endif
  work();
}

// Calls `body(i)` for each i in [begin, end), several at once: no call may touch what another
// writes. It is fast if `body` captures plain numbers and pointers by value, and calls only inline
// functions.
template <typename Body>
void ForEachIndex(int64_t begin, int64_t end, Body body) {
  WithWidestVectors([begin, end, body] {
#pragma omp simd
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

// These take all their arguments, and so make no branch. In a vector loop, each branch puts a mask
// on all the work behind it.
inline double Choose(bool first, double a, double b) { return first ? a : b; }
inline double ZeroUnless(bool holds, double x) { return holds ? x : 0; }
template <typename... Bools>
bool And(Bools... each) {
  return (each & ...);
}
template <typename... Bools>
bool Or(Bools... each) {
  return (each | ...);
}

// A vector zeroes what it grows by. Filling it a block at a time keeps that in the first cache, and
// so saves a pass over a large tensor.
inline constexpr int64_t kFillBlock = 256;

// Grows `numbers` to `size`, with f(i) as each new element i. Reserve the room first.
template <typename Function>
void GrowTo(std::vector<double>& numbers, int64_t size, Function f) {
  for (auto begin = static_cast<int64_t>(numbers.size()); begin < size; begin += kFillBlock) {
    numbers.resize(std::min(begin + kFillBlock, size));
    ForEachIndex(begin, numbers.size(), [f, y = numbers.data()](int64_t i) { y[i] = f(i); });
  }
}

// f(0), f(1), and so on.
template <typename Function>
std::vector<double> Tabulate(int64_t count, Function f) {
  std::vector<double> numbers;
  numbers.reserve(count);
  GrowTo(numbers, count, f);
  return numbers;
}

// Whether `test(i)` holds for any i in [0, count). It may write as ForEachIndex's body may, but
// only an answer of false means that it was called for every i.
template <typename Test>
bool AnyIndex(int64_t count, Test test) {
  constexpr int64_t kBlock = 256;  // The search can only end between blocks.
  bool found = false;
  WithWidestVectors([&found, count, test] {
    int64_t hits = 0;
    for (int64_t begin = 0; begin < count && hits == 0; begin += kBlock) {
      const int64_t end = std::min(begin + kBlock, count);
#pragma omp simd reduction(+ : hits)
      for (int64_t i = begin; i < end; ++i) hits += test(i) ? int64_t{1} : int64_t{0};
    }
    found = hits != 0;
  });
  return found;
}

template <typename Test>
bool AnyNumber(const std::vector<double>& numbers, Test test) {
  return AnyIndex(numbers.size(), [test, x = numbers.data()](int64_t i) { return test(x[i]); });
}

// std::clamp and std::round in forms that vectorize. NaN stays NaN.
inline double Clamp(double x, double lowest, double highest) {
  const double raised = x < lowest ? lowest : x;
  return raised > highest ? highest : raised;
}

inline double RoundHalfAway(double x) {
  const double whole = std::trunc(x);
  return std::abs(x - whole) >= 0.5 ? whole + std::copysign(1.0, x) : whole;
}

}  // namespace delcheck
