// Choices that the cases of several reduction operators make alike.
#pragma once

#include <limits>
#include <vector>

#include "graphs/combinations.h"
#include "graphs/tensor_recipe.h"

namespace delcheck::reduction {

inline constexpr double kInf = std::numeric_limits<double>::infinity();

// `standard` rows at the standard level, a 25th of that at quick, and three times as many at deep.
inline std::vector<Choice> Rows(const CaseList& cases, int standard) {
  return Combinations(cases, (standard + 24) / 25, standard, 3 * standard);
}

inline bool IsCoded(TfLiteType type) {
  return type == kTfLiteInt8 || type == kTfLiteUInt8 || type == kTfLiteInt16;
}

// Odd counts, and those on either side of a vector's width.
inline int ChooseChannels(Choice& choose) { return choose.Of({3, 1, 2, 4, 5, 7, 8, 9, 17, 33}); }

// Ranks 1 to 6, with all dimensions different where there is room, and with ones among them.
inline Shape ChooseShape(Choice& choose) {
  return choose.Of<Shape>({{1, 5, 7, 3},
                           {2, 3, 4, 5},
                           {1, 4, 6, 8},
                           {3, 2, 5, 17},
                           {1, 1, 1, 7},
                           {2, 5, 1, 1},
                           {1},
                           {7},
                           {33},
                           {1, 10},
                           {3, 5},
                           {5, 1},
                           {4, 19},
                           {2, 3, 5},
                           {1, 7, 4},
                           {3, 1, 16},
                           {2, 3, 1, 4, 5},
                           {2, 1, 3, 2, 2, 3}});
}

// Mostly a graph input. A node with only constant inputs is rare, but legal.
inline Source ChooseSource(Choice& choose) {
  const size_t index = choose.Index(16);
  if (index < 14) return Source::kRuntime;
  return index == 14 ? Source::kConstant : Source::kFp16;
}

// For an axis or a size. At run time it makes the output's shape dynamic.
inline Source ChooseParameterSource(Choice& choose) {
  return choose.Index(8) == 7 ? Source::kRuntime : Source::kConstant;
}

// Any axis of `shape`, counted from either end.
inline int ChooseAxis(Choice& choose, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  const int axis = rank - 1 - static_cast<int>(choose.Index(shape.size()));
  return choose.Flag() ? axis - rank : axis;
}

}  // namespace delcheck::reduction
