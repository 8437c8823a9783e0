// Values that are easier to follow by hand, and values that give nobody's weights away.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "harness/cases/tidy.h"
#include "harness/reduce/passes.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

double ZeroPoint(const Tensor& tensor) {
  const std::vector<int64_t>& zero_points = tensor.quantization.zero_points;
  return IsQuantized(tensor) && !zero_points.empty() ? static_cast<double>(zero_points.front()) : 0;
}

// Calls `change` on the stored numbers of each of a tensor's contents.
template <typename Change>
void Rewrite(Case& test_case, int graph, int tensor, const Change& change) {
  std::vector<Array> contents = ContentsOf(test_case, graph, tensor);
  for (Array& array : contents) {
    std::vector<double> numbers = ToNumbers(array);
    change(numbers);
    array = MakeArray(array.type, array.shape, numbers);
  }
  SetContents(test_case, graph, tensor, std::move(contents));
}

// Neither gives 0, which is outside the domain of some operators.
double One(double /*number*/) { return 1; }
double Whole(double number) {
  return std::copysign(std::max(std::round(std::abs(number)), 1.0), number);
}

// Plain integers are usually indices, and so must stay in the range that they had.
void DrawIntegers(std::vector<double>& numbers, Random& random) {
  const auto [least, most] = absl::c_minmax_element(numbers);
  const double lowest = std::min(*least, 0.0);
  const double highest = std::max(*most, 0.0);
  for (double& number : numbers) number = std::round(random.Real(lowest, highest));
}

// Keeps only the signs that occur and, to the nearest power of two, the RMS, so that sums still
// fit their output's scale.
void DrawReals(const Tensor& tensor, std::vector<double>& numbers, Random& random) {
  constexpr double kReach = 1.75;  // A uniform draw has an RMS of 1 if it reaches to sqrt(3).
  constexpr double kMargin = 0.25;
  const double zero = ZeroPoint(tensor);
  double squares = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) squares += (number - zero) * (number - zero);
  }
  const double rms = std::sqrt(squares / static_cast<double>(numbers.size()));
  const double unit = rms > 0 ? std::exp2(std::round(std::log2(rms))) : 0;
  const auto [least, most] = absl::c_minmax_element(numbers);
  const double lowest = *least < zero ? -kReach : kMargin;
  const double highest = *least < zero && *most <= zero ? -kMargin : kReach;
  // Symmetric weights never hold their type's lowest code.
  const double floor = RangeOf(tensor.type).lowest + (tensor.is_constant() ? 1 : 0);
  for (double& number : numbers) {
    number =
        std::clamp(zero + unit * random.Real(lowest, highest), floor, RangeOf(tensor.type).highest);
  }
}

}  // namespace

std::vector<Edit> SimplifyValues(const Case& test_case) {
  const Graph& graph = test_case.model.graphs.front();
  std::vector<Edit> edits;
  for (const auto simplify : {One, Whole}) {
    for (int tensor = 0; tensor < static_cast<int>(graph.tensors.size()); ++tensor) {
      const bool is_given =
          graph.tensors[tensor].is_constant() || absl::c_linear_search(graph.inputs, tensor);
      if (!is_given || !IsFloat(graph.tensors[tensor].type) || !HoldsData(graph, tensor)) continue;
      edits.emplace_back([tensor, simplify](Case& edited) {
        Rewrite(edited, 0, tensor, [simplify](std::vector<double>& numbers) {
          absl::c_transform(numbers, numbers.begin(), simplify);
        });
        return true;
      });
    }
  }
  return edits;
}

bool SynthesizeValues(Case& test_case, Random& random) {
  test_case.model.metadata.clear();
  for (int index = 0; index < static_cast<int>(test_case.model.graphs.size()); ++index) {
    const Graph& graph = test_case.model.graphs[index];
    for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
      const Tensor& tensor = graph.tensors[i];
      if (ContentsOf(test_case, index, i).empty() || !HoldsData(graph, i)) continue;
      if (!IsNumeric(tensor.type)) return false;
      Rewrite(test_case, index, i, [&](std::vector<double>& numbers) {
        if (numbers.empty()) return;
        const bool is_real = IsFloat(tensor.type) || IsQuantized(tensor);
        is_real ? DrawReals(tensor, numbers, random) : DrawIntegers(numbers, random);
      });
    }
  }
  return true;
}

}  // namespace delcheck
