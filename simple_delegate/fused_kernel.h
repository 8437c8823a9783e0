// The kernel that replaces a partition. It reads the inputs, runs every node with the reference
// kernels in buffers of its own, and only then writes the outputs.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "simple_delegate/device_buffers.h"
#include "simple_delegate/fake_config.h"
#include "simple_delegate/habit.h"
#include "simple_delegate/partition.h"

namespace delcheck::fake {

class FusedKernel {
 public:
  // `config` and `buffers` belong to the delegate, which outlives its kernels.
  FusedKernel(const FakeConfig& config, DeviceBuffers& buffers,
              const std::vector<std::unique_ptr<Habit>>& habits);

  absl::Status Init(TfLiteContext* context, const TfLiteDelegateParams& params);
  absl::Status Prepare();
  absl::Status Invoke();
  void Free();

 private:
  absl::Status FailIfAsked(int option, const char* callback) const;
  absl::Status Compile();
  absl::Status PrepareOutput(int index, const Shape& shape);
  bool HasOwnHandle(const TfLiteTensor& tensor) const;
  absl::StatusOr<Operand> ReadInput(int index) const;
  absl::Status RunStep(const Step& step, Operands& values, Arrays& outputs);
  absl::Status WriteOutput(int index, const Array& array);

  const FakeConfig& config_;
  DeviceBuffers& buffers_;
  std::vector<std::unique_ptr<Habit>> habits_;
  Partition partition_;
  bool compiled_ = false;
};

}  // namespace delcheck::fake
