// Small models, and a delegate made of lambdas, for the tests of this folder.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {

Tensor Blank(const Shape& shape, TfLiteType type = kTfLiteFloat32);
Tensor Filled(const Shape& shape, const std::vector<double>& values,
              TfLiteType type = kTfLiteFloat32);

// Node i negates tensor i into tensor i + 1. Each holds two floats.
Model NegationChain(int nodes);

// Throws, which fails the test, if the model does not load.
std::unique_ptr<Interpreter> Load(Model model, RuntimeOptions options = {});

void Write(Interpreter& interpreter, int tensor, const std::vector<double>& values);
std::vector<double> Read(Interpreter& interpreter, int tensor);

// Allocates, fills the inputs, invokes, and reads the first output.
std::vector<double> RunOn(Interpreter& interpreter, const std::vector<std::vector<double>>& inputs);

// Its kernel computes nothing.
class ScriptedDelegate : public TfLiteDelegate {
 public:
  using Hook = std::function<void(TfLiteContext*)>;

  explicit ScriptedDelegate(std::vector<int> claims, int delegate_flags = kTfLiteDelegateFlagsNone);

  // The kernel is passed with junk after `version`, as an old delegate's is.
  TfLiteStatus Replace(TfLiteContext* context, const std::vector<int>& claims);

  Hook before_replacing = [](TfLiteContext*) {};
  Hook on_init = before_replacing;
  Hook on_prepare = before_replacing;
  Hook on_invoke = before_replacing;
  Hook on_free = before_replacing;

 private:
  std::vector<int> claims_;
};

}  // namespace delcheck
