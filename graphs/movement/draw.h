// The moving operators vary in the same ways: type, shape, and where each operand comes from. So
// each is one function that draws a case, and AddDrawnCases calls it for every tier.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "graphs/combinations.h"
#include "graphs/families.h"

namespace delcheck::movement {

using TypeList = std::vector<TfLiteType>;

// float32, int8, uint8, int16, int32 and int64.
TypeList NumberTypes();
// Those, float16 and bool.
TypeList AllMovedTypes();
TypeList Without(TypeList types, TfLiteType unwanted);

// Where a real kernel takes any rank, cases stop here: past the limit of every known delegate.
inline constexpr int kHighestRank = 8;

// The choices for one case. The first value of each is the ordinary one. Never draw twice in the
// arguments of one call: their order, and with it the case ids, would depend on the compiler.
class Draw {
 public:
  enum class Tier { kSmall, kLarge, kExtremeValues, kEmpty };

  Draw(const Choice& choice, TfLiteType type, Tier tier);

  TfLiteType type() const { return type_; }
  Tier tier() const { return tier_; }

  template <typename T>
  T Of(std::initializer_list<T> values) {
    return choice_.Of(values);
  }
  // False in the ordinary case.
  bool OneIn(int count) { return Between(1, count) == count; }
  // Both ends included. `lowest` if the range is empty.
  int Between(int lowest, int highest);

  // A shape of the tier, with a rank in this range.
  Shape AnyShape(int least_rank, int most_rank = kHighestRank);
  // For an operator that adds an axis: the ordinary output has rank 4, where many delegates stop.
  Shape ShapeToExtend();
  // An axis, not negative. The ordinary one is the last.
  int Axis(int rank);
  // That axis, counted from either end.
  int Spelled(int axis, int rank) { return OneIn(2) ? axis - rank : axis; }

  // The data to move: a graph input, a constant, or an fp16 constant behind DEQUANTIZE.
  TensorRecipe Moved(std::string name, Shape shape);
  // More of it, quantized like the input at `first`.
  TensorRecipe MovedLike(int first, std::string name, Shape shape);
  // Makes an operand of indices, axes or sizes a graph input in some cases.
  TensorRecipe Sourced(TensorRecipe indices) const;
  // The same, and makes it int64 in some cases. All of a case's operands agree on both.
  TensorRecipe Widened(TensorRecipe indices) const;

  // Outputs that are quantized like the input at `position`.
  std::vector<OutputRecipe> OutputsLike(int position, int count = 1) const;

 private:
  Choice choice_;
  TfLiteType type_;
  Tier tier_;
  bool plain_integers_ = false;
  bool runtime_indices_ = false;
  bool wide_indices_ = false;
};

struct Drawn {
  Options options;
  std::vector<TensorRecipe> inputs;
  std::vector<OutputRecipe> outputs;
};

using DrawCase = Drawn (*)(Draw& draw);

// Adds the ordinary case of each type, `count` crossed ones at the standard level, a few with large
// tensors, and a few with extreme values.
void AddDrawnCases(CaseList& cases, DrawCase draw_case, const TypeList& types, int count);

// Adds extreme cases whose shape has a dimension of 0.
void AddEmptyCases(CaseList& cases, DrawCase draw_case);

// Table rows, for an operator that has no cases beside those.
CaseAdder DrawnCases(DrawCase draw_case, const TypeList& types, int count);
CaseAdder DrawnAndEmptyCases(DrawCase draw_case, const TypeList& types, int count);

}  // namespace delcheck::movement
