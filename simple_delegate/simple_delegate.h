// The configurable fake delegate. It reaches its host only through the C interface, so it runs in
// the real runtime as well as in the shim.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/abi/context.h"
#include "simple_delegate/device_buffers.h"
#include "simple_delegate/fake_config.h"

namespace delcheck {

// Must outlive every interpreter that it is applied to.
class SimpleDelegate {
 public:
  using Options = SimpleDelegateOptions;

  // Claims those of `nodes` that it can run.
  explicit SimpleDelegate(const std::vector<int>& nodes,
                          int64_t delegate_flags = kTfLiteDelegateFlagsNone,
                          int options = Options::kNone, int min_ops_per_subset = 0);
  // Claims what `config` says; see fake_options.h for the same from text.
  static std::unique_ptr<SimpleDelegate> FromConfig(FakeConfig config);

  static std::unique_ptr<SimpleDelegate> DelegateWithRuntimeShapePropagation(
      const std::vector<int>& nodes, int64_t delegate_flags, int min_ops_per_subset);
  static std::unique_ptr<SimpleDelegate> DelegateWithDynamicOutput(const std::vector<int>& nodes);

  SimpleDelegate(const SimpleDelegate&) = delete;
  SimpleDelegate& operator=(const SimpleDelegate&) = delete;
  virtual ~SimpleDelegate();

  TfLiteDelegate* get_tf_lite_delegate() { return &delegate_; }
  // The reverse of get_tf_lite_delegate.
  static SimpleDelegate& Of(const TfLiteDelegate* delegate);

  // The kernel that replaces a partition. It finds its SimpleDelegate in the params of `init`.
  static TfLiteRegistration FakeFusedRegistration();

  // An output that has one of these handles is written there, and marked stale.
  fake::DeviceBuffers& buffers() { return buffers_; }

 protected:
  // A constructor that `SimpleDelegate({0, 1})` cannot be taken for.
  struct Configured {};
  SimpleDelegate(Configured, FakeConfig config);

  // Narrows the nodes that pass the filters to those that are worth claiming.
  virtual absl::StatusOr<std::vector<int>> SelectNodes(TfLiteContext* context,
                                                       const std::vector<int>& supported) const;

  const FakeConfig& config() const { return config_; }

 private:
  static TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate);
  static void* InitKernel(TfLiteContext* context, const char* params, size_t length);

  absl::Status ClaimNodes(TfLiteContext* context);

  FakeConfig config_;
  std::vector<std::unique_ptr<fake::Habit>> habits_;
  fake::DeviceBuffers buffers_;
  TfLiteDelegate delegate_{};
};

// The CPU kernel of the custom operator `my_add`: the sum of two tensors.
TfLiteRegistration AddOpRegistration();

}  // namespace delcheck
