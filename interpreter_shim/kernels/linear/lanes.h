// Explicit vectors, for sums that must stay in registers.
#pragma once

#include <type_traits>

#include "interpreter_shim/model/vectorize.h"

namespace delcheck {

// Neighbouring numbers, at any address.
template <int kLanes, typename Number = double>
struct [[gnu::packed, gnu::may_alias]] Lanes {
  Number all __attribute__((vector_size(kLanes * sizeof(Number))));

  static Lanes& At(Number* first) { return *reinterpret_cast<Lanes*>(first); }
  static const Lanes& At(const Number* first) { return *reinterpret_cast<const Lanes*>(first); }

  void Add(const Lanes& other) { all += other.all; }
  void AddProduct(const Lanes& a, const Lanes& b) { all += a.all * b.all; }
  void AddProduct(Number a, const Lanes& b) { all += a * b.all; }
};

// As WithWidestVectors, but tells `work` how many doubles a register holds. A wider Lanes would be
// kept in memory. The widest only pay for a run of more than eight numbers.
template <typename Work>
void WithLaneCount([[maybe_unused]] int64_t run, Work work) {
#ifdef __x86_64__
  if (run > 8 && HasAvx512()) return WithAvx512([work] { work(std::integral_constant<int, 8>()); });
  if (__builtin_cpu_supports("avx2")) {
    return WithAvx2([work] { work(std::integral_constant<int, 4>()); });
  }
#endif
  work(std::integral_constant<int, 2>());
}

}  // namespace delcheck
