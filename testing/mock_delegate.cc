#include "testing/mock_delegate.h"

#include "simple_delegate/habit.h"

namespace delcheck {
namespace {

using fake::Partition;

MockDelegate& MockOf(const TfLiteDelegate* delegate) {
  return static_cast<MockDelegate&>(SimpleDelegate::Of(delegate));
}

std::vector<int> NodesOf(const Partition& partition) {
  std::vector<int> nodes;
  for (const fake::Step& step : partition.steps) nodes.push_back(step.node);
  return nodes;
}

absl::Status ToStatus(TfLiteStatus status) {
  return status == kTfLiteOk ? absl::OkStatus() : absl::AbortedError("the mock returned an error");
}

struct CallsMock : fake::Habit {
  absl::Status OnClaim(fake::Claim& claim) override {
    return ToStatus(MockOf(claim.delegate).DelegatePrepare(claim.context));
  }
  absl::Status OnInit(Partition& partition) override {
    return ToStatus(MockOf(partition.delegate).KernelInit(NodesOf(partition)));
  }
  absl::Status OnPrepare(Partition& partition, fake::Shapes& /*outputs*/) override {
    return ToStatus(MockOf(partition.delegate).KernelPrepare(NodesOf(partition)));
  }
  absl::Status OnInvoke(Partition& partition, fake::Operands& /*inputs*/) override {
    return ToStatus(MockOf(partition.delegate).KernelInvoke(NodesOf(partition)));
  }
  void OnFree(Partition& partition) override {
    MockOf(partition.delegate).KernelFree(NodesOf(partition));
  }
};

FakeConfig MockConfig(const std::vector<int>& nodes, int64_t flags) {
  FakeConfig config;
  config.nodes = nodes;
  config.flags = flags;
  config.habits = {fake::Make<CallsMock>};
  return config;
}

}  // namespace

MockDelegate::MockDelegate(const std::vector<int>& nodes, int64_t delegate_flags)
    : SimpleDelegate(Configured(), MockConfig(nodes, delegate_flags)),
      plain_(*get_tf_lite_delegate()) {
  get_tf_lite_delegate()->CopyFromBufferHandle =
      [](TfLiteContext* context, TfLiteDelegate* delegate, TfLiteBufferHandle handle,
         TfLiteTensor* tensor) {
        MockDelegate& mock = MockOf(delegate);
        const TfLiteStatus status = mock.CopyFromBufferHandle(handle);
        if (status != kTfLiteOk) return status;
        return mock.plain_.CopyFromBufferHandle(context, delegate, handle, tensor);
      };
  get_tf_lite_delegate()->FreeBufferHandle = [](TfLiteContext* context, TfLiteDelegate* delegate,
                                                TfLiteBufferHandle* handle) {
    MockDelegate& mock = MockOf(delegate);
    mock.FreeBufferHandle(*handle);
    mock.plain_.FreeBufferHandle(context, delegate, handle);
  };
}

MockDelegate::~MockDelegate() = default;

}  // namespace delcheck
