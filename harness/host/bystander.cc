#include "harness/host/bystander.h"

#include <algorithm>
#include <future>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "harness/cases/application.h"
#include "harness/host/accelerator.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// A layer's weights and bias, and one more.
constexpr size_t kMostOtherModels = 3;

// Each differs in one constant, whose second half is in reverse. So its values stay in the
// operator's domain, and neither their sum nor their start tells it apart.
std::vector<Model> WithOtherWeights(const Model& model) {
  std::vector<Model> others;
  const std::vector<Tensor>& tensors = model.graphs.front().tensors;
  for (size_t i = 0; i < tensors.size() && others.size() < kMostOtherModels; ++i) {
    const Tensor& tensor = tensors[i];
    if (!tensor.is_constant() || tensor.sparsity || tensor.data.empty() ||
        (!IsFloat(tensor.type) && tensor.quantization.empty()))
      continue;
    std::vector<double> numbers = ToNumbers({tensor.type, tensor.shape, tensor.data.Copy()});
    std::reverse(numbers.begin() + static_cast<ptrdiff_t>((numbers.size() - 1) / 2), numbers.end());
    others.emplace_back(model).graphs.front().tensors[i].data =
        std::make_shared<const Bytes>(MakeArray(tensor.type, tensor.shape, numbers).bytes);
  }
  return others;
}

}  // namespace

bool Bystander::Run(const Model& model, int input_set, const std::function<bool()>& again) const {
  const absl::StatusOr<DelegatePtr> delegate = create_delegate_(kSubjectSlot);
  std::shared_ptr<TfLiteExternalContext> buffers;
  Allocator allocator;
  RuntimeOptions options;
  options.allocator = &allocator;
  const auto application = Application::Open(model, std::move(options));
  if (!delegate.ok() || !application.ok()) return false;
  Interpreter& interpreter = (*application)->interpreter();
  buffers = AttachBufferContext(delegate->get(), interpreter);
  if (interpreter.ModifyGraphWithDelegate(delegate->get()) != kTfLiteOk ||
      interpreter.AllocateTensors() != kTfLiteOk)
    return false;
  const auto invoke = [&] { return (*application)->Invoke(case_.input_sets[input_set], false); };
  if (invoke() != kTfLiteOk) return false;
  while (again()) invoke();
  return true;
}

absl::StatusOr<bool> Bystander::Play(const Step& step) {
  Stop();
  if (step.kind == Step::Kind::kRunOtherWeights) {
    const std::vector<Model> others = WithOtherWeights(case_.model);
    return !others.empty() && absl::c_all_of(others, [&](const Model& other) {
      return Run(other, step.input_set, [] { return false; });
    });
  }
  std::promise<bool> started;
  std::future<bool> has_started = started.get_future();
  try {
    thread_ = std::thread([this, set = step.input_set, started = std::move(started)]() mutable {
      bool told = false;
      const auto again = [&] {
        if (!std::exchange(told, true)) started.set_value(true);
        return !stops_;
      };
      if (!Run(case_.model, set, again)) started.set_value(false);
    });
  } catch (const std::system_error&) {
    return absl::ResourceExhaustedError("the system grants no second thread");
  }
  return has_started.get();
}

void Bystander::Stop() {
  stops_ = true;
  if (thread_.joinable()) thread_.join();
  stops_ = false;
}

}  // namespace delcheck
