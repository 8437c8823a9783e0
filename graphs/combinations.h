// Crossing an operator's parameters without taking the whole product.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

// One choice for each parameter. Ask for the parameters in the same order every time: never twice
// in one call's arguments, which each compiler evaluates in an order of its own.
class Choice {
 public:
  template <typename T>
  T Of(std::initializer_list<T> values) {
    return values.begin()[Index(values.size())];
  }
  template <typename T>
  T Of(const std::vector<T>& values) {
    return values[Index(values.size())];
  }
  bool Flag() { return Index(2) == 1; }

  // A number below `count`.
  size_t Index(size_t count);

  Level level() const { return level_; }

 private:
  friend std::vector<Choice> Combinations(const CaseList&, int, int, int);

  Choice(int row, Level level) : row_(row), level_(level) {}

  int row_;
  Level level_;
  int column_ = 0;
};

// `quick`, `standard` or `deep` choices, by the list's level:
//
//   for (Choice choose : Combinations(cases, 3, 60, 240)) {
//     const int stride = choose.Of({1, 2, 3});
//     const bool same = choose.Flag();
//     cases.Add(choose.level(), ...);
//   }
//
// The first takes every parameter's first value, so list the ordinary value first. A parameter
// with n values shows each once in every n rows, in an order of its own, which crosses it with the
// others. Choices do not depend on the seed, so neither do case ids.
std::vector<Choice> Combinations(const CaseList& cases, int quick, int standard, int deep);

}  // namespace delcheck
