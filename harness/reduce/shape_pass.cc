// Smaller shapes, by the shape rules alone: shrink one size, and let them say which others must
// follow it. Ranks stay, and no size becomes 0, which would be a case of its own.
#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "graphs/composites.h"
#include "graphs/rewrites.h"
#include "harness/cases/tidy.h"
#include "harness/reduce/passes.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// A convolution's channels are in its input, its filter and its bias.
constexpr size_t kMostFollowers = 3;
constexpr int kMostGuesses = 200;
// A smaller number in an operand that decides a shape may well be an axis.
constexpr int kLeastCertainSize = 8;
// The last two leave a tail after a vector of 4 lanes, and of 8.
constexpr int kCaps[] = {1, 2, 5, 9};
// Capping cannot be interrupted, and its time grows with the square of the graph's size.
constexpr int kMostNodesToCap = 10;

// A size that can be chosen: a dimension of a tensor that no node computes, or a number in a
// constant that decides a shape.
struct Size {
  int tensor = 0;
  int position = 0;
  bool is_element = false;
  int value = 0;

  Size With(int other) const { return {tensor, position, is_element, other}; }
  bool IsAt(const Size& other) const {
    return tensor == other.tensor && position == other.position;
  }
};

std::vector<Size> SizesOf(const Case& test_case, int index) {
  const Graph& graph = test_case.model.graphs.front();
  const Tensor& tensor = graph.tensors[index];
  const bool is_given =
      tensor.is_constant() || tensor.is_variable || absl::c_linear_search(graph.inputs, index);
  if (!is_given || tensor.sparsity || !IsNumeric(tensor.type)) return {};

  const bool by_element = DecidesShape(graph, index);
  std::vector<double> values(tensor.shape.begin(), tensor.shape.end());
  if (by_element) {
    if (!tensor.is_constant() || tensor.type != kTfLiteInt32) return {};
    values = ToNumbers(ContentsOf(test_case, 0, index).front());
  }
  std::vector<Size> sizes;
  for (int i = 0; i < static_cast<int>(values.size()); ++i) {
    if (values[i] > 1) sizes.push_back({index, i, by_element, static_cast<int>(values[i])});
  }
  return sizes;
}

Array Crop(const Array& array, const Shape& shape) {
  const std::vector<double> numbers = ToNumbers(array);
  const std::vector<int64_t> strides = Strides(array.shape);
  std::vector<double> kept(ElementCount(shape));
  for (size_t i = 0; i < kept.size(); ++i) {
    const std::vector<int> coordinates = Coordinates(shape, static_cast<int64_t>(i));
    kept[i] = numbers[absl::c_inner_product(coordinates, strides, int64_t{0})];
  }
  return MakeArray(array.type, shape, kept);
}

// Leaves a dimension's data as it is: most guesses fail, and the shape rules do not read it.
void Declare(Case& test_case, const Size& size) {
  Tensor& tensor = test_case.model.graphs.front().tensors[size.tensor];
  if (size.is_element) {
    std::vector<double> numbers = ToNumbers(ContentsOf(test_case, 0, size.tensor).front());
    numbers[size.position] = size.value;
    return SetContents(test_case, 0, size.tensor, {MakeArray(tensor.type, tensor.shape, numbers)});
  }
  tensor.shape[size.position] = size.value;
  Quantization& quantization = tensor.quantization;
  if (quantization.per_channel() && quantization.dimension == size.position) {
    quantization.scales.resize(size.value);
    quantization.zero_points.resize(size.value);
  }
}

// An input set that was resized along an axis keeps its own size there.
void CropData(const Case& original, Case& shrunk, int tensor) {
  const Shape& before = original.model.graphs.front().tensors[tensor].shape;
  const Shape& after = shrunk.model.graphs.front().tensors[tensor].shape;
  const Quantization& blocks = original.model.graphs.front().tensors[tensor].quantization;
  if (blocks.block_size > 0) {
    const auto in_blocks = [&](Shape shape) {
      shape.back() /= blocks.block_size;
      return shape;
    };
    shrunk.model.graphs.front().tensors[tensor].quantization.block_scales = Buffer(
        Crop({kTfLiteFloat16, in_blocks(before), blocks.block_scales.Copy()}, in_blocks(after))
            .bytes);
  }
  std::vector<Array> contents = ContentsOf(original, 0, tensor);
  for (Array& array : contents) {
    Shape shape = array.shape;
    for (size_t axis = 0; axis < std::min(shape.size(), before.size()); ++axis) {
      if (shape[axis] == before[axis]) shape[axis] = after[axis];
    }
    array = Crop(array, shape);
  }
  SetContents(shrunk, 0, tensor, std::move(contents));
}

// Shrinks the `leaders`, and with them whatever other sizes each node in turn needs.
class Shrinker {
 public:
  Shrinker(const Case& original, const std::vector<Size>& leaders, int target)
      : original_(original), from_(leaders.front().value), to_(target) {
    for (const Size& leader : leaders) changes_.push_back(leader.With(target));
  }

  std::optional<Case> Run() && {
    std::optional<int> refusal = Infer();
    while (refusal) {
      if (!Satisfy(*refusal)) return std::nullopt;
      refusal = Infer();
    }
    for (const Size& change : changes_) {
      if (!change.is_element) CropData(original_, shrunk_, change.tensor);
    }
    return HasNewEmptyTensor() ? std::nullopt : std::optional(std::move(shrunk_));
  }

 private:
  std::optional<int> Infer() {
    shrunk_ = original_;
    for (const Size& change : changes_) Declare(shrunk_, change);
    std::optional<int> refusal = InferShapes(shrunk_);
    for (int last = -1; refusal && *refusal > last && Respell(*refusal);) {
      last = *refusal;
      refusal = InferShapes(shrunk_);
    }
    return refusal;
  }

  // A decomposition has its sizes written into it. One of a well-known composite can be made anew.
  bool Respell(int index) {
    Graph& graph = shrunk_.model.graphs.front();
    const Node& node = graph.nodes[index];
    if (node.op != kTfLiteBuiltinStablehloComposite || node.inputs.empty() || node.outputs.empty())
      return false;
    graph.tensors[node.outputs.front()].shape = graph.tensors[node.inputs.front()].shape;
    std::optional<Graph> meaning = MeaningOf(graph, node);
    if (!meaning) return false;
    Redecompose(shrunk_.model, index, *std::move(meaning));
    return true;
  }

  bool HasNewEmptyTensor() const {
    return !absl::c_equal(original_.model.graphs.front().tensors,
                          shrunk_.model.graphs.front().tensors, [](const auto& a, const auto& b) {
                            return (ElementCount(a.shape) == 0) == (ElementCount(b.shape) == 0);
                          });
  }

  // The sizes of the node's operands, each shrunk by the leaders' ratio or else by their
  // difference.
  std::vector<Size> Followers(int node) const {
    const Graph& graph = original_.model.graphs.front();
    std::set<int> operands(graph.nodes[node].inputs.begin(), graph.nodes[node].inputs.end());
    for (const Node& earlier : graph.nodes) {
      if (UnpacksConstant(graph, earlier) && operands.count(earlier.outputs.front()) > 0) {
        operands.insert(earlier.inputs.front());
      }
    }
    operands.erase(-1);
    std::vector<Size> followers;
    for (const int operand : operands) {
      for (const Size& size : SizesOf(original_, operand)) {
        const int64_t scaled = int64_t{size.value} * to_;
        const int value =
            scaled % from_ == 0 ? static_cast<int>(scaled / from_) : size.value - (from_ - to_);
        const auto is_it = [&size](const Size& change) { return change.IsAt(size); };
        if (value > 0 && absl::c_none_of(changes_, is_it)) followers.push_back(size.With(value));
      }
    }
    return followers;
  }

  bool Satisfy(int node) {
    const std::vector<Size> followers = Followers(node);
    for (size_t count = 1; count <= kMostFollowers; ++count) {
      if (Guess(node, followers, 0, count)) return true;
    }
    return false;
  }

  // Adds to the changes some `count` followers, from `first` on, that get past the node.
  bool Guess(int node, const std::vector<Size>& followers, size_t first, size_t count) {
    if (count == 0) {
      ++guesses_;
      const std::optional<int> refusal = Infer();
      return !refusal || *refusal > node;
    }
    for (size_t i = first; i < followers.size() && guesses_ < kMostGuesses; ++i) {
      changes_.push_back(followers[i]);
      if (Guess(node, followers, i + 1, count - 1)) return true;
      changes_.pop_back();
    }
    return false;
  }

  const Case& original_;
  const int from_;
  const int to_;
  std::vector<Size> changes_;
  Case shrunk_;
  int guesses_ = 0;
};

// Close in on the least size that still fails, in a number of steps that grows with its logarithm.
std::set<int> SmallerSizes(int size) {
  std::set<int> sizes = {1, 2, 3};
  for (int cut = size / 2; cut > 0; cut /= 2) sizes.insert(size - cut);
  sizes.erase(sizes.lower_bound(size), sizes.end());
  return sizes;
}

bool Shrink(Case& test_case, const std::vector<Size>& leaders, int target) {
  std::optional<Case> shrunk = Shrinker(test_case, leaders, target).Run();
  if (!shrunk) return false;
  test_case = *std::move(shrunk);
  return true;
}

// The sets of sizes to try shrinking, the largest first. Those of one set are equal.
std::vector<std::vector<Size>> LeadersOf(const Case& test_case) {
  std::map<int, std::vector<Size>, std::greater<>> by_value;
  const int tensors = static_cast<int>(test_case.model.graphs.front().tensors.size());
  for (int tensor = 0; tensor < tensors; ++tensor) {
    for (const Size& size : SizesOf(test_case, tensor)) {
      if (!size.is_element || size.value >= kLeastCertainSize) by_value[size.value].push_back(size);
    }
  }
  std::vector<std::vector<Size>> sets;
  for (const auto& [value, sizes] : by_value) {
    // Equal sizes are usually equal for a reason, and more so on the same axis.
    if (sizes.size() > 1) sets.push_back(sizes);
    std::map<int, std::vector<Size>> by_axis;
    for (const Size& size : sizes) by_axis[size.position].push_back(size);
    for (const auto& [axis, on_axis] : by_axis) {
      if (by_axis.size() > 1 && on_axis.size() > kMostFollowers) sets.push_back(on_axis);
    }
    for (const Size& size : sizes) sets.push_back({size});
  }
  return sets;
}

// Brings each size down to `cap` that the shape rules let go there. False if none does.
bool CapOnce(Case& test_case, int cap) {
  bool changed = false;
  std::vector<std::vector<Size>> sets = LeadersOf(test_case);
  for (size_t i = 0; i < sets.size() && sets[i].front().value > cap;) {
    if (Shrink(test_case, sets[i], cap)) {
      changed = true;
      sets = LeadersOf(test_case);
    } else {
      ++i;
    }
  }
  return changed;
}

}  // namespace

// One trial for all sizes at once, which matters where each failure costs a new worker.
std::vector<Edit> CapSizes(const Case& test_case) {
  const auto has_result = [](const Node& node) { return !node.outputs.empty(); };
  std::vector<Edit> edits;
  if (absl::c_count_if(test_case.model.graphs.front().nodes, has_result) > kMostNodesToCap) {
    return edits;
  }
  for (const int cap : kCaps) {
    edits.emplace_back([cap](Case& edited) {
      if (!CapOnce(edited, cap)) return false;
      CapOnce(edited, cap);  // An image can shrink further once its filter has.
      return true;
    });
  }
  return edits;
}

std::vector<Edit> ShrinkShapes(const Case& test_case) {
  std::vector<Edit> edits;
  for (const std::vector<Size>& leaders : LeadersOf(test_case)) {
    for (const int target : SmallerSizes(leaders.front().value)) {
      edits.emplace_back(
          [leaders, target](Case& edited) { return Shrink(edited, leaders, target); });
    }
  }
  return edits;
}

}  // namespace delcheck
