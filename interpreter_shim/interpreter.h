// A stand-in for tflite::Interpreter. A delegate cannot tell the two apart, and methods that share
// a name behave alike, down to the status that they return.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/model/model.h"
#include "interpreter_shim/runtime/runtime_options.h"

namespace delcheck {

// A subgraph whose name starts with this checks a delegate's results, so no delegate is offered it.
inline constexpr char kValidationPrefix[] = "VALIDATION:";

class Interpreter;

// One entry point of a model, with its tensors under their names. Valid as long as its interpreter.
class SignatureRunner {
 public:
  SignatureRunner(Interpreter& interpreter, const Signature& signature)
      : interpreter_(&interpreter), signature_(&signature) {}

  const Signature& signature() const { return *signature_; }

  TfLiteStatus ResizeInputTensor(const std::string& name, const Shape& shape);
  TfLiteStatus AllocateTensors();
  TfLiteStatus Invoke();

  absl::Status WriteInput(const std::string& name, const Array& array);
  absl::StatusOr<Array> ReadOutput(const std::string& name);

 private:
  Interpreter* interpreter_;
  const Signature* signature_;
};

class Interpreter {
 public:
  // Fails for an invalid model, and for a builtin operator that we lack. An unknown custom
  // operator loads, and must be claimed by a delegate before tensors are allocated.
  static absl::StatusOr<std::unique_ptr<Interpreter>> Create(Model model,
                                                             RuntimeOptions options = {});
  ~Interpreter();

  // The delegate must outlive the interpreter.
  TfLiteStatus ModifyGraphWithDelegate(TfLiteDelegate* delegate);
  TfLiteStatus ModifyGraphWithDelegate(TfLiteDelegate* delegate, const std::vector<int>& subgraphs);
  TfLiteStatus RemoveAllDelegates();
  bool HasDelegates() const;
  // Delegates are not offered this subgraph until some are undone. Not for the primary one.
  TfLiteStatus MarkSubgraphAsDelegationSkippable(int subgraph);
  bool IsDelegationSkippable(int subgraph) const;

  // Describes a tensor anew, as a constant if it has data. A frozen subgraph refuses.
  TfLiteStatus SetTensorParameters(int tensor, const Tensor& parameters, int subgraph = 0);
  TfLiteStatus ResizeInputTensor(int tensor, const Shape& shape, int subgraph = 0);
  TfLiteStatus ResizeInputTensorStrict(int tensor, const Shape& shape, int subgraph = 0);
  TfLiteStatus AllocateTensors(int subgraph = 0);
  TfLiteStatus ReleaseNonPersistentMemory();
  TfLiteStatus ResetVariableTensors();
  TfLiteStatus SetCustomAllocationForTensor(int tensor, const TfLiteCustomAllocation& allocation,
                                            int64_t flags = kTfLiteCustomAllocationFlagsNone);

  TfLiteStatus Invoke(int subgraph = 0);
  // kTfLiteDelegateError means that the delegates were removed and the outputs are valid.
  TfLiteStatus InvokeWithCpuFallback();

  // An empty key picks the model's only signature.
  absl::StatusOr<SignatureRunner> GetSignatureRunner(const std::string& key);

  TfLiteStatus SetNumThreads(int num_threads);
  void SetAllowFp16PrecisionForFp32(bool allow);

  TfLiteStatus SetBufferHandle(int tensor, TfLiteBufferHandle handle, TfLiteDelegate* delegate);
  void SetAllowBufferHandleOutput(bool allow);
  TfLiteStatus EnsureTensorDataIsReadable(int tensor);

  void SetCancellationFunction(std::function<bool()> is_cancelled);
  void EnableCancellation();
  TfLiteStatus Cancel();

  // An empty value of `metadata` is an entry too. Takes effect at the next partitioning.
  void SetMetadata(std::map<std::string, Bytes> metadata);

  const Model& model() const;
  int subgraphs_size() const;
  const std::vector<int>& inputs(int subgraph = 0) const;
  const std::vector<int>& outputs(int subgraph = 0) const;
  const std::vector<int>& execution_plan(int subgraph = 0) const;
  int nodes_size(int subgraph = 0) const;
  TfLiteContext* context(int subgraph = 0);

  // These three point into tables that move: do not keep them across another call. Each is null
  // for an index that is out of range.
  TfLiteTensor* tensor(int index, int subgraph = 0);
  TfLiteNode* node(int index, int subgraph = 0);
  TfLiteRegistration* registration(int index, int subgraph = 0);

  // Copies into an allocated tensor of the same type and shape.
  absl::Status WriteTensor(int index, const Array& array, int subgraph = 0);
  absl::StatusOr<Array> ReadTensor(int index, int subgraph = 0);

  // The latest message passed to ReportError, or empty. Where a node failed, it names the node and
  // ends with what its kernel reported.
  const std::string& last_error() const;

 private:
  class State;
  explicit Interpreter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace delcheck
