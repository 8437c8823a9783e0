// What an application does with one interpreter.
#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {

class Application {
 public:
  // `options` must name an allocator, which also serves the application's own buffers.
  static absl::StatusOr<std::unique_ptr<Application>> Open(const Model& model,
                                                           RuntimeOptions options);
  ~Application();

  Interpreter& interpreter() { return *interpreter_; }

  TfLiteStatus Resize(const std::vector<Array>& inputs);

  // A run that fell back to the CPU and then succeeded is a success.
  // `before_run` is called once the inputs are written.
  TfLiteStatus Invoke(const std::vector<Array>& inputs, bool with_fallback,
                      const std::function<void()>& before_run = nullptr);

  // Fails with a status where a delegate cannot copy an output back from its device.
  absl::StatusOr<TfLiteStatus> ReadOutputs(std::vector<Array>& outputs);

  // Gives the inputs and outputs new buffers, and frees those of the swap before.
  TfLiteStatus SwapBuffers();

  bool HasOutputHandle();

  // Whether any subgraph's plan holds a node of such a delegate.
  bool Uses(const std::function<bool(const TfLiteDelegate*)>& is_wanted);

 private:
  Application(std::unique_ptr<Interpreter> interpreter, Allocator& allocator)
      : interpreter_(std::move(interpreter)), allocator_(allocator) {}

  std::unique_ptr<Interpreter> interpreter_;
  Allocator& allocator_;
  std::vector<void*> buffers_;
};

}  // namespace delcheck
