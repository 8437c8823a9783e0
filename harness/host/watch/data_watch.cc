#include "harness/host/watch/data_watch.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "harness/host/watch/graph_change.h"
#include "interpreter_shim/abi/tensor_parts.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

constexpr size_t kLeadingCanaryBytes = 64;

// Repeats over a tensor.
using Marker = std::array<uint8_t, 1024>;

// Wherever an aligned float16, bfloat16, float32 or float64 lies in this, it is a NaN that no
// arithmetic makes. So a kernel that lets the bytes around a tensor into its result is found out.
const Marker& NanMarker() {
  static const Marker marker = [] {
    constexpr uint8_t kWord[] = {0xA5, 0x7F, 0xF5, 0x7F};
    Marker bytes;
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = kWord[i % sizeof(kWord)];
    return bytes;
  }();
  return marker;
}

// Any byte is a legal integer, but no result follows a random sequence. None is 0, 1 or 255, which
// stand for a bool.
const Marker& RandomMarker() {
  static const Marker marker = [] {
    Random random(1);
    Marker bytes;
    for (uint8_t& byte : bytes) byte = 2 + random.Next() % 253;
    return bytes;
  }();
  return marker;
}

const Marker& MarkerFor(TfLiteType type) { return IsFloat(type) ? NanMarker() : RandomMarker(); }

void Mark(const Marker& marker, uint8_t* data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += marker.size()) {
    std::memcpy(data + done, marker.data(), std::min(marker.size(), bytes - done));
  }
}

struct Marked {
  size_t count = 0;
  size_t first = 0;
};

// Elements of 8 bytes are taken as two words.
template <typename Word>
Marked FindMarked(const Marker& marker, const uint8_t* data, size_t bytes) {
  Marked marked;
  for (size_t offset = 0; offset + sizeof(Word) <= bytes; offset += sizeof(Word)) {
    if (std::memcmp(data + offset, &marker[offset % marker.size()], sizeof(Word)) != 0) continue;
    if (marked.count == 0) marked.first = offset;
    marked.count += sizeof(Word);
  }
  return marked;
}

// In bytes. Nothing, unless a written output has less than one chance in 100,000 to match as often.
Marked FindUnwritten(TfLiteType type, const uint8_t* data, size_t bytes) {
  const Marker& marker = MarkerFor(type);
  const int bits = BitsPerElement(type);
  if (bits >= 32) return FindMarked<uint32_t>(marker, data, bytes);
  const Marked marked = bits == 16 ? FindMarked<uint16_t>(marker, data, bytes)
                                   : FindMarked<uint8_t>(marker, data, bytes);
  if (IsFloat(type) || type == kTfLiteBool) return marked;
  // One byte in 253 matches by chance, and one 16-bit word in 64,009.
  return marked.count >= 5 + bytes / (bits == 16 ? 1024 : 24) ? marked : Marked();
}

// Canaries keep their phase, wherever they start.
const uint8_t* CanaryFor(const uint8_t* address) {
  return &NanMarker()[reinterpret_cast<uintptr_t>(address) % sizeof(uint32_t)];
}

bool HasPlainData(const TfLiteTensor& tensor) {
  return tensor.data.data != nullptr && BitsPerElement(tensor.type) > 0 &&
         tensor.allocation_type != kTfLiteNonCpu;
}

bool HasHandle(const TfLiteTensor& tensor) {
  return tensor.buffer_handle != kTfLiteNullBufferHandle;
}

}  // namespace

DataWatch::DataWatch(const DelegateCall& invoke, const GuardedAllocator& allocator,
                     const std::vector<int>& outdated)
    : context_(*invoke.context), subgraph_(invoke.subgraph) {
  for (const int index : ExistingTensors(context_, {invoke.record->inputs})) {
    WatchInput(index);
    Fence(index, context_.tensors[index].is_variable, allocator);
  }
  for (const int index : ExistingTensors(context_, {invoke.record->outputs})) {
    WatchOutput(index);
    Fence(index, /*is_output=*/true, allocator);
  }
  for (const int index : ExistingTensors(context_, {invoke.record->temporaries})) {
    // The arena keeps no temporary from one run to the next.
    const TfLiteTensor& tensor = context_.tensors[index];
    if (HasPlainData(tensor) && tensor.allocation_type == kTfLiteArenaRw) {
      Mark(MarkerFor(tensor.type), tensor.data.uint8, tensor.bytes);
    }
    Fence(index, /*is_output=*/true, allocator);
  }
  for (const int index : outdated) LendOutdatedMemory(index);
}

void DataWatch::WatchInput(int index) {
  const TfLiteTensor& input = context_.tensors[index];
  // A constant is sealed. A delegate may update a variable, and refresh what it holds on a device.
  if (!HasPlainData(input) || input.allocation_type == kTfLiteMmapRo || input.is_variable ||
      input.data_is_stale) {
    return;
  }
  inputs_.push_back({index, input.data.uint8, {input.data.uint8, input.data.uint8 + input.bytes}});
}

void DataWatch::WatchOutput(int index) {
  const TfLiteTensor& output = context_.tensors[index];
  // Memory of any other type keeps what the delegate wrote in `prepare` or in an earlier run.
  const bool is_reused =
      output.allocation_type == kTfLiteArenaRw || output.allocation_type == kTfLiteCustom;
  if (!is_reused || !HasPlainData(output) || output.is_variable || IsInput(output.data.uint8)) {
    return;
  }
  Mark(MarkerFor(output.type), output.data.uint8, output.bytes);
  outputs_.push_back({index, output.data.uint8, output.bytes});
}

void DataWatch::Fence(int index, bool is_output, const GuardedAllocator& allocator) {
  const TfLiteTensor& tensor = context_.tensors[index];
  Pages* pages = allocator.Find(tensor.data.data);
  if (pages == nullptr || pages->use.kind != BlockUse::Kind::kTensorData) return;
  pages->is_output = is_output;
  const size_t trailing =
      std::min<size_t>(pages->end - pages->block - pages->bytes, sizeof(Marker) - sizeof(uint32_t));
  for (const Span canary :
       {Span{index, tensor.data.uint8 + pages->bytes, trailing},
        Span{index, tensor.data.uint8 - kLeadingCanaryBytes, kLeadingCanaryBytes}}) {
    std::copy_n(CanaryFor(canary.data), canary.bytes, canary.data);
    canaries_.push_back(canary);
  }
}

// The real runtime leaves such a tensor its old address, which others now own. The shim leaves it
// none, so it is lent one for the length of the call.
void DataWatch::LendOutdatedMemory(int index) {
  TfLiteTensor& tensor = context_.tensors[index];
  if (tensor.data.data != nullptr || tensor.allocation_type != kTfLiteArenaRw) return;
  Copy& lent =
      outdated_.emplace_back(Copy{index, nullptr, Bytes(tensor.bytes + kTensorSlackBytes)});
  Mark(RandomMarker(), lent.contents.data(), lent.contents.size());
  lent.data = tensor.data.uint8 = lent.contents.data();
}

bool DataWatch::IsInput(const uint8_t* data) const {
  return std::any_of(inputs_.begin(), inputs_.end(),
                     [data](const Copy& input) { return input.data == data; });
}

std::vector<Finding> DataWatch::Finish() {
  std::vector<Finding> findings;
  for (const Copy& input : inputs_) {
    if (context_.tensors[input.tensor].data.uint8 != input.data) continue;
    if (std::equal(input.contents.begin(), input.contents.end(), input.data)) continue;
    const uint8_t* changed =
        std::mismatch(input.contents.begin(), input.contents.end(), input.data).second;
    findings.push_back(AboutTensor(Rule::kWroteInput, subgraph_, input.tensor,
                                   absl::StrCat("is an input, and invoke changed it from byte ",
                                                changed - input.data, " on")));
  }
  for (const Span& canary : canaries_) {
    uint8_t* end = canary.data + canary.bytes;
    if (std::equal(canary.data, end, CanaryFor(canary.data))) continue;
    const uint8_t* changed = std::mismatch(canary.data, end, CanaryFor(canary.data)).first;
    const TfLiteTensor& tensor = context_.tensors[canary.tensor];
    findings.push_back(
        AboutTensor(IsInput(tensor.data.uint8) ? Rule::kWroteInput : Rule::kWrotePastOutput,
                    subgraph_, canary.tensor,
                    absl::StrCat("has ", tensor.bytes, " bytes, and invoke wrote byte ",
                                 changed - tensor.data.uint8)));
  }
  for (const Copy& lent : outdated_) {
    TfLiteTensor& tensor = context_.tensors[lent.tensor];
    if (tensor.data.uint8 == lent.data) tensor.data.data = nullptr;
    const size_t bytes = lent.contents.size();
    if (FindMarked<uint8_t>(RandomMarker(), lent.data, bytes).count == bytes) continue;
    findings.push_back(AboutTensor(Rule::kNeedsDisjointTensors, subgraph_, lent.tensor,
                                   "lies inside the partition, and invoke wrote to the address "
                                   "that it had before it was claimed"));
  }
  return findings;
}

std::optional<Finding> DataWatch::FindUnwrittenOutput() const {
  for (const Span& output : outputs_) {
    const TfLiteTensor& tensor = context_.tensors[output.tensor];
    if (tensor.data.uint8 != output.data || HasHandle(tensor) || tensor.data_is_stale) continue;
    const Marked marked = FindUnwritten(tensor.type, output.data, output.bytes);
    if (marked.count == 0) continue;
    return AboutTensor(Rule::kOutputUnwritten, subgraph_, output.tensor,
                       absl::StrCat("is an output, and invoke left ", marked.count, " of its ",
                                    output.bytes, " bytes unwritten, from byte ", marked.first));
  }
  return std::nullopt;
}

}  // namespace delcheck
