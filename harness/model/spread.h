// How far legal rounding moves each tensor of a whole graph. Worst-case bounds grow by the sum of
// the weights at every layer, so this runs the reference again with rounding noise instead.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "harness/model/traced_graph.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

class Spread {
 public:
  // Both must outlive it. Runs nothing yet.
  Spread(const TracedGraph& traced, const Arithmetic& arithmetic, uint64_t seed);

  // The RMS distance of `actual` from the traced value, as a share of what the spread allows: above
  // 1 is beyond it. Makes more noisy runs only while that is so.
  double Share(int tensor, const Array& actual);

  // Whether small errors stay small up to `last`, so that being beyond the spread is evidence. They
  // do not where a result is quantized, rounded or compared, or may overflow.
  bool IsConclusive(int last) const;

 private:
  void AddNoisyRun();

  const TracedGraph& traced_;
  const Arithmetic& arithmetic_;
  Random random_;
  int runs_ = 0;
  bool all_bounded_ = true;
  std::vector<double> distances_;  // By tensor: the largest of any run, in real numbers.
};

}  // namespace delcheck
