// A delegate for expectations on what its host calls, and in which order.
#pragma once

#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "simple_delegate/simple_delegate.h"

namespace delcheck {

// A SimpleDelegate that calls a mock method at each callback, and goes on to do the real work
// unless that returns an error. `nodes` is the partition that a kernel callback is for.
class MockDelegate : public SimpleDelegate {
 public:
  explicit MockDelegate(const std::vector<int>& nodes,
                        int64_t delegate_flags = kTfLiteDelegateFlagsNone);
  ~MockDelegate() override;

  MOCK_METHOD(TfLiteStatus, DelegatePrepare, (TfLiteContext * context));
  MOCK_METHOD(TfLiteStatus, KernelInit, (const std::vector<int>& nodes));
  MOCK_METHOD(TfLiteStatus, KernelPrepare, (const std::vector<int>& nodes));
  MOCK_METHOD(TfLiteStatus, KernelInvoke, (const std::vector<int>& nodes));
  MOCK_METHOD(void, KernelFree, (const std::vector<int>& nodes));
  MOCK_METHOD(TfLiteStatus, CopyFromBufferHandle, (TfLiteBufferHandle handle));
  MOCK_METHOD(void, FreeBufferHandle, (TfLiteBufferHandle handle));

 private:
  TfLiteDelegate plain_;  // The callbacks that do the real work.
};

}  // namespace delcheck
