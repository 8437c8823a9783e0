#include "harness/model/model_inputs.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/tflite_file.h"

namespace delcheck {

absl::StatusOr<Array> SeededInput(const Tensor& tensor, Random& random) {
  if (!IsNumeric(tensor.type)) {
    return absl::UnimplementedError(
        absl::StrCat("inputs of type ", TypeName(tensor.type), " are not supported"));
  }
  Range range{IsFloat(tensor.type) ? -1.0 : 0.0, 1};
  if (IsQuantized(tensor)) range = RangeOf(tensor.type);
  std::vector<double> numbers(ElementCount(tensor.shape));
  for (double& number : numbers) {
    number =
        tensor.type == kTfLiteBool ? random.Int(0, 1) : random.Real(range.lowest, range.highest);
  }
  return MakeArray(tensor.type, tensor.shape, numbers);
}

absl::StatusOr<Case> CaseFromModelFile(const std::string& model_path,
                                       const std::vector<std::string>& input_paths, uint64_t seed) {
  Case test_case;
  test_case.label.id = absl::StrCat("model/", std::filesystem::path(model_path).stem().string());
  DELCHECK_ASSIGN_OR_RETURN(test_case.model, ReadModel(model_path));

  std::vector<Array>& inputs = test_case.input_sets.emplace_back();
  for (const std::string& path : input_paths) {
    DELCHECK_ASSIGN_OR_RETURN(inputs.emplace_back(), ReadNpy(path));
  }
  if (input_paths.empty()) {
    const Graph& graph = test_case.model.graphs.front();
    int64_t elements = 0;
    for (const int input : graph.inputs) elements += ElementCount(graph.tensors[input].shape);
    DELCHECK_RETURN_IF_ERROR(Budget().CheckOperands(elements));
    Random random(seed);
    for (const int input : graph.inputs) {
      DELCHECK_ASSIGN_OR_RETURN(inputs.emplace_back(), SeededInput(graph.tensors[input], random));
    }
  }
  DELCHECK_RETURN_IF_ERROR(ValidateCase(test_case));
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  return test_case;
}

}  // namespace delcheck
