#include "interpreter_shim/kernels/pieces.h"

#include <algorithm>
#include <atomic>
#include <forward_list>
#include <mutex>
#include <thread>

#include "absl/algorithm/container.h"
#include "base/invalid_input.h"
#include "base/parallel.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

using OnDecoded = absl::FunctionRef<void(Operand&)>;

// A piece and what is derived from it fit the second cache.
constexpr int64_t kPieceElements = 1 << 15;
// Each piece goes through the whole input again, so one for many rows is larger, up to this.
constexpr int64_t kLargestPiece = 1 << 19;
// So that a piece starts at a whole byte.
constexpr int64_t kChannelMultiple = 8;
constexpr int64_t kElementsPerThread = 1 << 20;

bool IsStored(const Operand* input) { return input != nullptr && input->stored != nullptr; }

bool IsLookup(const Call& call) {
  return call.op == kTfLiteBuiltinGather || call.op == kTfLiteBuiltinEmbeddingLookup;
}

// Of the weights: the one that gives the output its last.
int ChannelAxis(const Call& call) {
  if (call.op != kTfLiteBuiltinBatchMatmul) return 0;
  return call.input(1).rank() - (call.options.As<TfLiteBatchMatMulParams>().adj_y ? 2 : 1);
}

// Of `count` indices of `axis`. Block-wise weights are only ever cut into rows.
TensorFormat FormatOfPart(const TensorFormat& whole, int axis, int first, int count) {
  const Quantization& all = whole.quantization;
  const bool is_cut = all.per_channel() && all.dimension == axis;
  TensorFormat part = {whole.type, whole.shape, is_cut ? Quantization{{}, {}, axis} : all};
  part.shape[axis] = count;
  if (is_cut) {
    part.quantization.scales.assign(&all.scales[first], &all.scales[first] + count);
    part.quantization.zero_points.assign(&all.zero_points[first], &all.zero_points[first] + count);
  }
  if (all.block_size > 0) {
    const size_t row = all.block_scales.size() / whole.shape[0];
    part.quantization.block_scales = all.block_scales.Slice(first * row, count * row);
  }
  return part;
}

// `first` must start at a whole byte.
Operand DecodePart(const Operand& whole, int axis, int first, int count) {
  const TensorFormat format = FormatOfPart(whole, axis, first, count);
  const AxisSplit split = SplitAtAxis(whole.shape, axis);
  const auto at = [&](int64_t outer) {
    return whole.stored.data() + ByteCount(whole.type, (outer * split.size + first) * split.inner);
  };
  if (split.outer == 1) return LoadOperand(format, at(0), whole.is_constant);
  Bytes packed;
  for (int64_t outer = 0; outer < split.outer; ++outer)
    packed.insert(packed.end(), at(outer), at(outer) + ByteCount(whole.type, count * split.inner));
  return LoadOperand(format, packed.data(), whole.is_constant);
}

Operand PartOfBias(const Operand& bias, int first, int count) {
  const TensorFormat flat = {bias.type,
                             {static_cast<int>(bias.values.size())},
                             {bias.quantization.scales, bias.quantization.zero_points}};
  Operand part = {FormatOfPart(flat, 0, first, count),
                  bias.is_constant,
                  {&bias.values[first], &bias.values[first] + count}};
  if (!bias.radii.empty()) part.radii.assign(&bias.radii[first], &bias.radii[first] + count);
  return part;
}

absl::StatusOr<std::vector<Result>> ComputeChannels(Call call, int first, int count,
                                                    OnDecoded on_decoded) {
  Operand weights = DecodePart(call.input(1), ChannelAxis(call), first, count);
  on_decoded(weights);
  call.inputs[1] = &weights;
  Operand bias;
  if (call.optional_input(2) != nullptr)
    call.inputs[2] = &(bias = PartOfBias(call.input(2), first, count));
  call.outputs[0].shape.back() = count;
  return Compute(call);
}

// Puts the results for `count` channels among those of all.
void PlaceChannels(const Result& part, int first, int count, int channels, size_t size,
                   Result& whole) {
  for (const auto list : {&Result::values, &Result::errors, &Result::noise}) {
    if ((part.*list).empty()) continue;
    (whole.*list).resize(size);
    for (size_t row = 0; row < size / channels; ++row)
      std::copy_n(&(part.*list)[row * count], count, &(whole.*list)[row * channels + first]);
  }
  whole.lowest = part.lowest;
  whole.highest = part.highest;
  whole.bias_error = part.bias_error;
}

absl::StatusOr<std::vector<Result>> ComputeProduct(const Call& call, OnDecoded on_decoded) {
  const int channels = call.outputs[0].shape.back();
  const int64_t size = ElementCount(call.outputs[0].shape);
  const int64_t weights = ElementCount(call.input(1).shape);
  const int64_t depth = weights / channels;
  const int64_t wanted =
      std::clamp(kChannelMultiple * (size / channels) * depth, kPieceElements, kLargestPiece);
  const int64_t step = std::max<int64_t>(wanted / depth / kChannelMultiple, 1) * kChannelMultiple;

  std::vector<Result> results(1);
  absl::Status status;
  std::mutex mutex;
  std::atomic<int64_t> next = 0;
  const int64_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  OnThreads(std::clamp<int64_t>(weights / kElementsPerThread, 1, cores), [&](size_t /*thread*/) {
    for (int64_t begin = next.fetch_add(step); begin < channels; begin = next.fetch_add(step)) {
      const int first = static_cast<int>(begin);
      const int count = static_cast<int>(std::min(step, channels - begin));
      const absl::StatusOr<std::vector<Result>> part =
          ComputeChannels(call, first, count, on_decoded);
      const std::lock_guard lock(mutex);
      status.Update(part.status());
      if (part.ok()) PlaceChannels(part->front(), first, count, channels, size, results.front());
    }
  });
  DELCHECK_RETURN_IF_ERROR(status);
  return results;
}

// Of single rows, one after the other.
Quantization Joined(const std::vector<Quantization>& rows, bool has_row_scales) {
  Quantization all = rows.front();
  Bytes blocks = all.block_scales.Copy();
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    absl::c_copy(row->block_scales, std::back_inserter(blocks));
    if (!has_row_scales) continue;
    all.scales.push_back(row->scales.front());
    all.zero_points.push_back(row->zero_points.front());
  }
  all.block_scales = Buffer(std::move(blocks));
  return all;
}

// On a table that has a row for each index.
absl::StatusOr<std::vector<Result>> ComputeLookup(Call call, int position, OnDecoded on_decoded) {
  const Operand& table = call.input(position);
  Operand indices = call.input(1 - position);
  Operand rows = {FormatOfPart(table, 0, 0, 1), table.is_constant};
  rows.shape[0] = static_cast<int>(indices.values.size());
  std::vector<Quantization> scales;
  for (const int index : ToInts(indices)) {
    if (index < 0 || index >= table.shape[0])
      return InvalidInput("index ", index, " is outside a table of ", table.shape[0], " rows");
    Operand row = DecodePart(table, 0, index, 1);
    absl::c_copy(row.values, std::back_inserter(rows.values));
    scales.push_back(std::move(row.quantization));
  }
  if (!scales.empty())
    rows.quantization =
        Joined(scales, table.quantization.per_channel() && table.quantization.dimension == 0);
  on_decoded(rows);
  absl::c_iota(indices.values, 0);
  call.inputs[position] = &rows;
  call.inputs[1 - position] = &indices;
  return Compute(call);
}

}  // namespace

bool HasStoredInput(const Call& call) { return absl::c_any_of(call.inputs, IsStored); }

int InputInPieces(const Call& call) {
  const int position = call.op == kTfLiteBuiltinGather ? 0 : 1;
  const Operand* input = call.optional_input(position);
  if (input == nullptr || ElementCount(input->shape) <= kMostDecodedAtOnce ||
      input->rank() < 2 - IsLookup(call))
    return -1;
  const auto is_whole_bytes = [&](int64_t elements) {
    return elements * BitsPerElement(input->type) % 8 == 0;
  };
  switch (call.op) {
    case kTfLiteBuiltinFullyConnected:
      return position;
    case kTfLiteBuiltinConv2d:  // Unless it has groups.
      return call.input(0).rank() > 0 && call.input(0).shape.back() == input->shape.back()
                 ? position
                 : -1;
    case kTfLiteBuiltinBatchMatmul:
      return is_whole_bytes(1) ? position : -1;
    case kTfLiteBuiltinGather: {
      const auto params = call.options.As<TfLiteGatherParams>();
      if (params.axis != 0 || params.batch_dims != 0 || BitsPerElement(input->type) == 64)
        return -1;
      [[fallthrough]];
    }
    case kTfLiteBuiltinEmbeddingLookup:
      return is_whole_bytes(SplitAtAxis(input->shape, 0).inner) ? position : -1;
    default:
      return -1;
  }
}

absl::StatusOr<std::vector<Result>> ComputeInPieces(const Call& call, OnDecoded on_decoded) {
  const int position = InputInPieces(call);
  Call rest = call;
  std::forward_list<Operand> decoded;
  for (int i = 0; i < call.inputs.size(); ++i) {
    if (i == position || !IsStored(call.inputs[i])) continue;
    rest.inputs[i] = &decoded.emplace_front(Decoded(call.input(i)));
    on_decoded(decoded.front());
  }
  absl::StatusOr<std::vector<Result>> results = !HasStoredInput(rest) ? Compute(rest)
                                                : IsLookup(call)
                                                    ? ComputeLookup(rest, position, on_decoded)
                                                    : ComputeProduct(rest, on_decoded);
  for (const Operand* input : call.inputs) {
    if (IsStored(input)) input->stored.Evict();
  }
  return results;
}

}  // namespace delcheck
