#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/limits.h"
#include "interpreter_shim/model/option_table.h"
#include "interpreter_shim/model/other_options.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tflite_schema_generated.h"

namespace delcheck {
namespace {

using flatbuffers::Offset;

// Kernels read constants in place, with vector instructions.
constexpr size_t kBufferAlignment = 16;
constexpr size_t kLeastAppendedBytes = 4096;

uint64_t Aligned(uint64_t size) {
  return (size + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
}

enum class Appended { kNone, kMapped, kAll };

// A node without an options table gets an all-zero struct. That is the only way to store one whose
// enums have no code for 0.
bool NeedsNoTable(const OptionLayout& layout, const std::vector<OptionValue>& values) {
  const auto is_zero = [](const OptionValue& value) { return value.number == 0; };
  const auto lacks_zero = [](const OptionField& field) {
    return field.kind == OptionKind::kChoice && !FileCode(field.choices, 0);
  };
  return layout.fields.empty() ||
         (std::all_of(values.begin(), values.end(), is_zero) &&
          std::any_of(layout.fields.begin(), layout.fields.end(), lacks_zero));
}

// Arguments are evaluated in no fixed order, so each child is built in a statement of its own:
// equal models give equal bytes with every compiler.
class Writer {
 public:
  // The constants that are `appended` are left to follow the flatbuffer, from `first_position` on.
  Writer(Appended appended, uint64_t first_position)
      : which_(appended), next_position_(first_position) {}

  ModelParts Write(const Model& model) && {
    buffers_.push_back(wire::CreateBuffer(builder_));  // Buffer 0 stands for none.
    const auto graphs = WriteEach(model.graphs, &Writer::WriteGraph);
    const auto signatures = WriteEach(model.signatures, &Writer::WriteSignature);
    const auto metadata = WriteEach(model.metadata, &Writer::WriteMetadata);
    const auto kinds = builder_.CreateVector(kinds_);
    const auto buffers = builder_.CreateVector(buffers_);
    const auto producer = builder_.CreateString("delcheck");
    wire::FinishModelBuffer(
        builder_, wire::CreateModel(builder_, kTfliteFormatVersion, kinds, graphs, producer,
                                    buffers, metadata, signatures));
    return {{builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()},
            std::move(appended_)};
  }

 private:
  template <typename Items, typename Item, typename T>
  Offset<flatbuffers::Vector<Offset<T>>> WriteEach(const Items& items,
                                                   Offset<T> (Writer::*write)(const Item&)) {
    std::vector<Offset<T>> tables;
    tables.reserve(items.size());
    for (const Item& item : items) tables.push_back((this->*write)(item));
    return builder_.CreateVector(tables);
  }

  template <typename T>
  Offset<flatbuffers::Vector<T>> WriteUnlessEmpty(const std::vector<T>& items) {
    return items.empty() ? 0 : builder_.CreateVector(items);
  }

  // Tensors that share their bytes share a buffer.
  uint32_t BufferIndex(const Buffer& bytes) {
    if (bytes == nullptr) return 0;
    const auto [entry, is_new] = buffer_indices_.emplace(bytes, buffers_.size());
    if (is_new) buffers_.push_back(WriteBuffer(bytes));
    return entry->second;
  }

  Offset<wire::Buffer> WriteBuffer(const Buffer& bytes) {
    if (bytes.size() >= kLeastAppendedBytes &&
        which_ >= (bytes.file() != nullptr ? Appended::kMapped : Appended::kAll)) {
      const uint64_t position =
          std::exchange(next_position_, next_position_ + Aligned(bytes.size()));
      appended_[position] = bytes;
      return wire::CreateBuffer(builder_, 0, position, bytes.size());
    }
    constexpr int64_t kRoomForTables = 64 << 20;
    if (builder_.GetSize() + bytes.size() > kMaxFileBytes - kRoomForTables)
      throw std::length_error("this host or compiler takes no model of 2 GiB or more");
    builder_.ForceVectorAlignment(bytes.size(), 1, kBufferAlignment);
    return wire::CreateBuffer(builder_, builder_.CreateVector(bytes.data(), bytes.size()));
  }

  uint32_t KindIndex(const Node& node) {
    const auto [entry, is_new] =
        kind_indices_.emplace(std::tuple(node.op, node.version, node.custom_name), kinds_.size());
    if (is_new) {
      const auto narrow =
          static_cast<int8_t>(std::min(node.op, kTfLiteBuiltinPlaceholderForGreaterOpCodes));
      const char* name = node.op == kTfLiteBuiltinCustom ? node.custom_name.c_str() : nullptr;
      kinds_.push_back(
          wire::CreateOperatorKindDirect(builder_, narrow, name, node.version, node.op));
    }
    return entry->second;
  }

  Offset<wire::Quantization> WriteQuantization(const Quantization& quantization) {
    if (quantization.empty()) return 0;
    if (quantization.block_size > 0) {
      const auto blocks =
          wire::CreateBlockwiseScheme(builder_, FindScalesTensor(*tensors_, quantization),
                                      /*zero_points_tensor=*/-1, quantization.block_size);
      return wire::CreateQuantization(builder_, 0, 0, wire::Scheme::BlockwiseScheme,
                                      blocks.Union());
    }
    return wire::CreateQuantizationDirect(builder_, &quantization.scales, &quantization.zero_points,
                                          wire::Scheme::NONE, 0, quantization.dimension);
  }

  Offset<wire::SparseDimension> WriteSparseDimension(const SparseDimension& level) {
    if (!level.compressed)
      return wire::CreateSparseDimension(builder_, /*storage=*/0, level.dense_size);
    const auto segments = wire::CreateIndices32Direct(builder_, &level.segments);
    const auto indices = wire::CreateIndices32Direct(builder_, &level.indices);
    return wire::CreateSparseDimension(builder_, /*storage=*/1, level.dense_size,
                                       wire::Indices::Indices32, segments.Union(),
                                       wire::Indices::Indices32, indices.Union());
  }

  Offset<wire::Sparsity> WriteSparsity(const Sparsity& sparsity) {
    const auto order = builder_.CreateVector(sparsity.traversal_order);
    const auto block_map = builder_.CreateVector(sparsity.block_map);
    const auto dimensions = WriteEach(sparsity.dimensions, &Writer::WriteSparseDimension);
    return wire::CreateSparsity(builder_, order, block_map, dimensions);
  }

  Offset<wire::Tensor> WriteTensor(const Tensor& tensor) {
    const uint32_t buffer = BufferIndex(tensor.data);
    const auto shape = builder_.CreateVector(tensor.shape);
    const auto name = builder_.CreateString(tensor.name);
    const auto quantization = WriteQuantization(tensor.quantization);
    const auto sparsity = tensor.sparsity ? WriteSparsity(*tensor.sparsity) : 0;
    const auto signature = WriteUnlessEmpty(tensor.shape_signature);
    return wire::CreateTensor(builder_, shape, FileCode(FileTypes(), tensor.type).value_or(-1),
                              buffer, name, quantization, tensor.is_variable, sparsity, signature,
                              /*rank_is_known=*/true);
  }

  // What a field refers to, which has to be written before its table is begun. Null for a scalar.
  Offset<void> WriteOptionChild(const OptionField& field, const OptionValue& value) {
    switch (field.kind) {
      case OptionKind::kIntList:
        return builder_.CreateVector(std::vector<int32_t>(value.list.begin(), value.list.end()))
            .Union();
      case OptionKind::kFloatList:
        return builder_.CreateVector(std::vector<float>(value.list.begin(), value.list.end()))
            .Union();
      case OptionKind::kString:
      case OptionKind::kBytes:
        return value.text ? builder_.CreateString(*value.text).Union() : 0;
      default:
        return 0;
    }
  }

  template <typename T>
  void AddScalar(const OptionField& field, double number) {
    builder_.AddElement(flatbuffers::FieldIndexToOffset(field.slot), static_cast<T>(number));
  }

  void AddOption(const OptionField& field, double number, Offset<void> child) {
    switch (field.kind) {
      case OptionKind::kFlag:
        return AddScalar<uint8_t>(field, number);
      case OptionKind::kInt:
        return AddScalar<int32_t>(field, number);
      case OptionKind::kSeed:
        return AddScalar<int64_t>(field, number);
      case OptionKind::kFloat:
        return AddScalar<float>(field, number);
      case OptionKind::kChoice:
        if (const auto code = FileCode(field.choices, static_cast<int>(number)))
          AddScalar<int8_t>(field, *code);
        return;
      default:
        return builder_.AddOffset(flatbuffers::FieldIndexToOffset(field.slot), child);
    }
  }

  Offset<wire::Opaque> WriteOptions(const Node& node) {
    const OptionLayout& layout = LayoutOf(node.op);
    const std::vector<OptionValue> values = OptionValues(node.op, node.options);
    if (NeedsNoTable(layout, values)) return 0;
    // The converter writes none, and some compilers take an empty one for the shape of a scalar.
    if (node.op == kTfLiteBuiltinReshape && values.front().list.empty()) return 0;
    std::vector<Offset<void>> children(values.size());
    for (size_t i = 0; i < values.size(); ++i)
      children[i] = WriteOptionChild(layout.fields[i], values[i]);
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (size_t i = 0; i < values.size(); ++i)
      AddOption(layout.fields[i], values[i].number, children[i]);
    return builder_.EndTable(start);
  }

  Offset<wire::Opaque> WriteOtherOptions(const Node& node) {
    const std::string_view fields = OtherOptionsOf(node.op).fields;
    if (fields.empty()) return 0;
    std::map<int, Offset<void>> vectors;
    for (const auto& [slot, bytes] : node.other_options) {
      const int width = FieldWidth(fields[slot]);
      if (fields[slot] == 'S') {
        vectors[slot] = builder_.CreateString(std::string(bytes.begin(), bytes.end())).Union();
      } else if (absl::ascii_isupper(fields[slot])) {
        uint8_t* items = nullptr;
        vectors[slot] = builder_.CreateUninitializedVector(bytes.size() / width, width, &items);
        std::copy(bytes.begin(), bytes.end(), items);
      }
    }
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const auto& [slot, bytes] : node.other_options) {
      const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
      if (vectors.count(slot) > 0) {
        builder_.AddOffset(field, vectors[slot]);
        continue;
      }
      builder_.Align(bytes.size());
      builder_.PushBytes(bytes.data(), bytes.size());
      builder_.TrackField(field, builder_.GetSize());
    }
    return builder_.EndTable(start);
  }

  Offset<wire::Node> WriteNode(const Node& node) {
    const uint32_t kind = KindIndex(node);
    const auto inputs = builder_.CreateVector(node.inputs);
    const auto outputs = builder_.CreateVector(node.outputs);
    const auto options = WriteOptions(node);
    const auto custom_options = WriteUnlessEmpty(node.custom_options);
    const auto intermediates = WriteUnlessEmpty(node.intermediates);
    const uint8_t tag = options.IsNull() ? 0 : LayoutOf(node.op).tag;
    if (LayoutOf(node.op).is_in_second_set())
      return wire::CreateNode(builder_, kind, inputs, outputs, 0, 0, 0, 0, 0, 0, tag, options);
    const auto other_options = WriteOtherOptions(node);
    return wire::CreateNode(builder_, kind, inputs, outputs, tag, options, custom_options,
                            intermediates, 0, 0, OtherOptionsOf(node.op).tag, other_options);
  }

  Offset<wire::Graph> WriteGraph(const Graph& graph) {
    tensors_ = &graph.tensors;
    const auto tensors = WriteEach(graph.tensors, &Writer::WriteTensor);
    const auto nodes = WriteEach(graph.nodes, &Writer::WriteNode);
    const auto inputs = builder_.CreateVector(graph.inputs);
    const auto outputs = builder_.CreateVector(graph.outputs);
    const auto name = builder_.CreateString(graph.name);
    return wire::CreateGraph(builder_, tensors, inputs, outputs, nodes, name);
  }

  Offset<wire::Port> WritePort(const Signature::Port& port) {
    return wire::CreatePort(builder_, builder_.CreateString(port.name), port.tensor);
  }

  Offset<wire::Signature> WriteSignature(const Signature& signature) {
    const auto inputs = WriteEach(signature.inputs, &Writer::WritePort);
    const auto outputs = WriteEach(signature.outputs, &Writer::WritePort);
    const auto key = builder_.CreateString(signature.key);
    return wire::CreateSignature(builder_, inputs, outputs, key, signature.graph);
  }

  Offset<wire::MetadataEntry> WriteMetadata(const std::pair<const std::string, Bytes>& entry) {
    const uint32_t buffer = BufferIndex(Buffer::View(entry.second.data(), entry.second.size()));
    return wire::CreateMetadataEntry(builder_, builder_.CreateString(entry.first), buffer);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<wire::Buffer>> buffers_;
  std::map<Buffer, uint32_t> buffer_indices_;
  const Appended which_;
  uint64_t next_position_;
  std::map<uint64_t, Buffer> appended_;
  const std::vector<Tensor>* tensors_ = nullptr;  // Of the graph that is being written.
  std::vector<Offset<wire::OperatorKind>> kinds_;
  std::map<std::tuple<TfLiteBuiltinOperator, int, std::string>, uint32_t> kind_indices_;
};

ModelParts Serialize(const Model& model, Appended appended, uint64_t first_position) {
  const auto has_blocks = [](const Graph& graph) {
    return std::any_of(graph.tensors.begin(), graph.tensors.end(),
                       [](const Tensor& tensor) { return tensor.quantization.block_size > 0; });
  };
  if (std::none_of(model.graphs.begin(), model.graphs.end(), has_blocks))
    return Writer(appended, first_position).Write(model);
  Model whole = model;
  AddScalesTensors(whole);
  return Writer(appended, first_position).Write(whole);
}

// The flatbuffer's size does not depend on the positions in it.
ModelParts Serialize(const Model& model, Appended appended) {
  ModelParts draft = Serialize(model, appended, kBufferAlignment);
  return draft.appended.empty() ? std::move(draft)
                                : Serialize(model, appended, Aligned(draft.flatbuffer.size()));
}

}  // namespace

Bytes SerializeModel(const Model& model) { return Serialize(model, Appended::kNone).flatbuffer; }

ModelParts SerializeInParts(const Model& model) { return Serialize(model, Appended::kMapped); }

absl::Status WriteModel(const std::string& path, const Model& model) {
  static constexpr uint8_t kZeros[kBufferAlignment] = {};
  ModelParts file = Serialize(
      model, ConstantBytes(model) > kMaxFileBytes / 2 ? Appended::kAll : Appended::kMapped);
  std::vector<Buffer> parts = {Buffer(std::move(file.flatbuffer))};
  uint64_t end = parts.front().size();
  for (const auto& [position, bytes] : file.appended) {
    parts.insert(parts.end(), {Buffer::View(kZeros, position - end), bytes});
    end = position + bytes.size();
  }
  return WriteFile(path, parts);
}

}  // namespace delcheck
