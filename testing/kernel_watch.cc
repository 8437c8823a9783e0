#include "testing/kernel_watch.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/tensor_parts.h"
#include "testing/fault_trap.h"

namespace delcheck {
namespace {

// What a new buffer, and the slack after it, are filled with.
constexpr char kFiller = 0x5A;

}  // namespace

KernelWatch::KernelWatch(bool strict)
    : strict_(strict),
      watcher_(
          Case(), nobody_, [](const TfLiteDelegate*) { return true; }, [](const Finding&) {},
          observation_) {}

void* KernelWatch::Allocate(size_t bytes, size_t alignment, const BlockUse& use) {
  // Builtin kernels may look for the interpreter's options behind context->impl_, and do without.
  if (use.kind == BlockUse::Kind::kDecoy) return Allocator::Allocate(bytes, alignment, use);
  return watcher_.allocator().Allocate(bytes, alignment, use);
}

void* KernelWatch::AllocateBuffer(size_t bytes, size_t alignment) {
  Block block = AllocateBlock(*this, bytes, alignment, {BlockUse::Kind::kArena});
  if (block == nullptr) return nullptr;
  std::fill_n(block.get(), bytes + kTensorSlackBytes, kFiller);
  if (Pages* pages = watcher_.allocator().Find(block.get())) pages->is_output = true;
  return buffers_.emplace_back(std::move(block), bytes).first.get();
}

TfLiteStatus KernelWatch::Call(TfLiteStatus (*callback)(TfLiteContext*, TfLiteNode*),
                               DelegateCall::Kind kind, TfLiteContext* context, int subgraph,
                               TfLiteNode* node) {
  DelegateCall call = {kind, /*delegate=*/nullptr, context, subgraph};
  call.record = node;
  observation_ = {};
  TfLiteStatus status = kTfLiteError;
  watcher_.BeforeDelegateCall(call);
  finding_ = TrapFaults([&] { status = callback(context, node); });
  watcher_.AfterDelegateCall(call, status);

  for (const Finding& finding : observation_.findings) {
    if (!finding_ && Counts(finding, call)) finding_ = finding;
  }
  if (!finding_) finding_ = FindOverrunBuffer();
  if (!finding_) finding_ = observation_.unwritten_output;
  return finding_ ? kTfLiteError : status;
}

bool KernelWatch::Counts(const Finding& finding, const DelegateCall& call) const {
  // Only a strict tensor table ends where the watcher expects it to.
  if (finding.rule == Rule::kTensorIndex) return strict_;
  // Unlike a delegate, a kernel is the one that says what its outputs are.
  if (finding.rule == Rule::kEditedTensor && call.kind == DelegateCall::Kind::kPrepare) {
    return !absl::c_linear_search(ToVector(call.record->outputs), finding.tensor);
  }
  return IsError(finding);
}

std::optional<Finding> KernelWatch::FindOverrunBuffer() const {
  for (const auto& [block, bytes] : buffers_) {
    for (size_t i = bytes; i < bytes + kTensorSlackBytes; ++i) {
      if (block.get()[i] == kFiller) continue;
      return Finding{Rule::kWrotePastOutput,
                     absl::StrCat("a persistent or scratch buffer has ", bytes,
                                  " bytes, and the kernel wrote byte ", i)};
    }
  }
  return std::nullopt;
}

}  // namespace delcheck
