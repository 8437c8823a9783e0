#include "graphs/combinations.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"

namespace delcheck {

size_t Choice::Index(size_t count) {
  const uint64_t column = column_++;
  if (count <= 1) return 0;
  const uint64_t round = row_ / count;
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  Random(Random((column << 32) + round).Next()).Shuffle(order);
  if (round == 0) std::iter_swap(order.begin(), std::find(order.begin(), order.end(), 0));
  return order[row_ % count];
}

std::vector<Choice> Combinations(const CaseList& cases, int quick, int standard, int deep) {
  std::vector<Choice> choices;
  const auto extend = [&](Level level, int rows) {
    if (level > cases.level()) return;
    for (int row = static_cast<int>(choices.size()); row < rows; ++row) {
      choices.push_back(Choice(row, level));
    }
  };
  extend(Level::kQuick, quick);
  extend(Level::kStandard, standard);
  extend(Level::kDeep, deep);
  return choices;
}

}  // namespace delcheck
