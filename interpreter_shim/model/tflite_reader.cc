#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/option_table.h"
#include "interpreter_shim/model/other_options.h"
#include "interpreter_shim/model/tflite_file.h"
#include "interpreter_shim/model/validate.h"
#include "tflite_schema_generated.h"

namespace delcheck {
namespace {

// Tables may share vectors and strings, so a small file can describe a huge model. Real files
// share little, and are copied about once.
constexpr int64_t kCopiesPerFileByte = 8;
constexpr int64_t kSpareCopyBytes = 1 << 20;
constexpr int kMaxTableDepth = 16;  // The schema nests six deep.

template <typename T>
using Tables = flatbuffers::Vector<flatbuffers::Offset<T>>;

template <typename T>
size_t SizeOf(const Tables<T>* tables) {
  return tables == nullptr ? 0 : tables->size();
}

absl::StatusOr<int> ChoiceAt(const Choices& choices, int code, const char* name) {
  if (static_cast<size_t>(code) >= choices.size())
    return InvalidInput("unknown ", name, " code ", code);
  return choices[code].value;
}

// Only constants lie beyond these.
size_t FlatbufferBytes(const Buffer& file) {
  return std::min<size_t>(file.size(), kMaxFileBytes - 1);
}

class Reader {
 public:
  Reader(const Buffer& file, const std::map<uint64_t, Buffer>& appended)
      : file_(file),
        appended_(appended),
        // A table that is listed only once takes more than four bytes.
        verifier_(file.data(), FlatbufferBytes(file), kMaxTableDepth, FlatbufferBytes(file) / 4),
        budget_(kCopiesPerFileByte * static_cast<int64_t>(FlatbufferBytes(file)) +
                kSpareCopyBytes) {}

  absl::StatusOr<Model> Read() {
    if (!wire::VerifyModelBuffer(verifier_))
      return InvalidInput("the model is truncated or corrupt");
    absl::StatusOr<Model> model = ReadRoot(*wire::GetModel(file_.data()));
    if (budget_ < 0)
      return InvalidInput("the model repeats its own parts to many times the file's size");
    return model;
  }

 private:
  // Reads each table of a list that may be absent. An error says which one it was.
  template <typename Item, typename T, typename Read>
  absl::Status ReadEach(const char* noun, const Tables<T>* tables, std::vector<Item>& items,
                        Read read) {
    for (flatbuffers::uoffset_t i = 0; i < SizeOf(tables); ++i) {
      absl::StatusOr<Item> item = (this->*read)(*tables->Get(i));
      if (!item.ok()) return InvalidInput(noun, " ", i, ": ", item.status().message());
      items.push_back(*std::move(item));
    }
    return absl::OkStatus();
  }

  // Once the budget is spent every copy comes back empty, and Read reports it.
  bool Spend(size_t bytes) {
    budget_ -= static_cast<int64_t>(bytes);
    return budget_ >= 0;
  }

  template <typename T>
  std::vector<T> Copy(const flatbuffers::Vector<T>* vector) {
    if (vector == nullptr || vector->size() == 0 || !Spend(vector->size() * sizeof(T))) return {};
    // The verifier does not check that 8-byte items are aligned.
    std::vector<T> items(vector->size());
    std::memcpy(items.data(), vector->Data(), items.size() * sizeof(T));
    return items;
  }

  template <typename To, typename From>
  std::vector<To> CopyAs(const flatbuffers::Vector<From>* vector) {
    const std::vector<From> items = Copy(vector);
    return {items.begin(), items.end()};
  }

  std::string Text(const flatbuffers::String* text) {
    return text != nullptr && Spend(text->size()) ? text->str() : "";
  }

  // Null if there is nothing, not even an empty vector.
  absl::StatusOr<Buffer> InlineOrAppended(const flatbuffers::Vector<uint8_t>* bytes,
                                          uint64_t offset, uint64_t size) {
    if (bytes == nullptr && offset <= 1) return Buffer();
    if (bytes != nullptr) {
      offset = bytes->data() - file_.data();
      size = bytes->size();
    } else if (const auto part = appended_.find(offset); part != appended_.end()) {
      return part->second;
    }
    if (!file_.Holds(offset, size)) {
      return InvalidInput("its data lies past the end of the file, which is truncated or corrupt");
    }
    // An interpreter copies each constant of a file that is not mapped.
    if (file_.file() == nullptr) Spend(size);
    return file_.Slice(offset, size);
  }

  absl::StatusOr<Buffer> ReadBuffer(const wire::Buffer& buffer) {
    return InlineOrAppended(buffer.bytes(), buffer.offset(), buffer.size());
  }

  absl::StatusOr<Buffer> BufferAt(uint32_t index) const {
    if (index == 0) return Buffer();
    if (index >= buffers_.size()) return InvalidInput("buffer ", index, " does not exist");
    return buffers_[index];
  }

  absl::StatusOr<Quantization> ReadBlocks(const wire::BlockwiseScheme& blocks) const {
    if (blocks.zero_points_tensor() >= 0)
      return InvalidInput("block-wise quantization with zero points is not supported");
    if (static_cast<size_t>(blocks.scales_tensor()) >= SizeOf(tensors_) || blocks.block_size() <= 0)
      return InvalidInput("its block-wise quantization lacks scales or a block size");
    const wire::Tensor& scales = *tensors_->Get(blocks.scales_tensor());
    if (scales.type_code() != FileCode(FileTypes(), kTfLiteFloat16))
      return InvalidInput("its block-wise scales are not float16");
    DELCHECK_ASSIGN_OR_RETURN(Buffer data, BufferAt(scales.buffer()));
    return Quantization{{1}, {0}, 0, blocks.block_size(), std::move(data)};
  }

  absl::StatusOr<Quantization> ReadQuantization(const wire::Quantization* stored) {
    if (stored == nullptr) return Quantization();
    if (const wire::BlockwiseScheme* blocks = stored->scheme_as_BlockwiseScheme())
      return ReadBlocks(*blocks);
    if (stored->scheme_type() != wire::Scheme::NONE)
      return InvalidInput("multi-axis and custom quantization are not supported");
    Quantization quantization = {Copy(stored->scales()), Copy(stored->zero_points()),
                                 stored->dimension()};
    return quantization.empty() ? Quantization() : quantization;
  }

  std::vector<int> ReadIndices(wire::Indices width, const void* table) {
    if (table == nullptr) return {};
    switch (width) {
      case wire::Indices::Indices32:
        return Copy(static_cast<const wire::Indices32*>(table)->values());
      case wire::Indices::Indices16:
        return CopyAs<int>(static_cast<const wire::Indices16*>(table)->values());
      case wire::Indices::Indices8:
        return CopyAs<int>(static_cast<const wire::Indices8*>(table)->values());
      default:
        return {};
    }
  }

  absl::StatusOr<SparseDimension> ReadSparseDimension(const wire::SparseDimension& stored) {
    if (stored.storage() != 0 && stored.storage() != 1)
      return InvalidInput("unknown kind of storage");
    return SparseDimension{stored.storage() == 1, stored.dense_size(),
                           ReadIndices(stored.segments_type(), stored.segments()),
                           ReadIndices(stored.indices_type(), stored.indices())};
  }

  absl::StatusOr<Sparsity> ReadSparsity(const wire::Sparsity& stored) {
    Sparsity sparsity = {Copy(stored.traversal_order()), Copy(stored.block_map())};
    DELCHECK_RETURN_IF_ERROR(ReadEach("sparse dimension", stored.dimensions(), sparsity.dimensions,
                                      &Reader::ReadSparseDimension));
    return sparsity;
  }

  absl::StatusOr<Tensor> ReadTensor(const wire::Tensor& stored) {
    if (stored.external_buffer() != 0)
      return InvalidInput("data in an external file is not supported");
    Tensor tensor;
    DELCHECK_ASSIGN_OR_RETURN(const int type, ChoiceAt(FileTypes(), stored.type_code(), "type"));
    tensor.type = static_cast<TfLiteType>(type);
    tensor.name = Text(stored.name());
    tensor.shape = Copy(stored.shape());
    tensor.shape_signature = Copy(stored.shape_signature());
    tensor.is_variable = stored.is_variable();
    DELCHECK_ASSIGN_OR_RETURN(tensor.quantization, ReadQuantization(stored.quantization()));
    // Early converters gave a bias the dimension of its filter, which tflite-micro never looks at.
    if (tensor.shape.size() == 1 && tensor.quantization.per_channel())
      tensor.quantization.dimension = 0;
    if (stored.sparsity() != nullptr) {
      DELCHECK_ASSIGN_OR_RETURN(tensor.sparsity, ReadSparsity(*stored.sparsity()));
    }
    DELCHECK_ASSIGN_OR_RETURN(tensor.data, BufferAt(stored.buffer()));
    // Some converters give every tensor a buffer, and leave it empty unless it is a constant.
    const bool needs_bytes = ElementCount(tensor.shape) != 0 && !tensor.sparsity;
    if (tensor.data.empty() && needs_bytes) tensor.data = nullptr;
    return tensor;
  }

  // The schema does not know an options table's fields, so each is verified here.
  template <typename T>
  absl::StatusOr<T> ReadScalar(const flatbuffers::Table& table, int slot, int absent) const {
    const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
    if (!table.VerifyField<T>(verifier_, field, sizeof(T))) return InvalidInput("corrupt options");
    return table.GetField<T>(field, static_cast<T>(absent));
  }

  template <typename T>
  absl::StatusOr<std::vector<T>> ReadVector(const flatbuffers::Table& table, int slot) {
    const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
    if (!table.VerifyOffset(verifier_, field)) return InvalidInput("corrupt options");
    const auto* vector = table.GetPointer<const flatbuffers::Vector<T>*>(field);
    if (!verifier_.VerifyVector(vector)) return InvalidInput("corrupt options");
    return Copy(vector);
  }

  template <typename T>
  absl::StatusOr<OptionValue> ReadNumber(const flatbuffers::Table& table,
                                         const OptionField& field) {
    DELCHECK_ASSIGN_OR_RETURN(const T number, ReadScalar<T>(table, field.slot, field.file_default));
    return OptionValue{static_cast<double>(number)};
  }

  template <typename T>
  absl::StatusOr<OptionValue> ReadList(const flatbuffers::Table& table, const OptionField& field) {
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<T> items, ReadVector<T>(table, field.slot));
    if (field.kind == OptionKind::kIntList && items.size() > kMaxOptionListLength) {
      return InvalidInput("option ", field.name, " has more than ", kMaxOptionListLength,
                          " entries");
    }
    return OptionValue{0, {items.begin(), items.end()}};
  }

  absl::StatusOr<OptionValue> ReadOption(const flatbuffers::Table& table,
                                         const OptionField& field) {
    switch (field.kind) {
      case OptionKind::kFlag:
        return ReadNumber<uint8_t>(table, field);
      case OptionKind::kInt:
        return ReadNumber<int32_t>(table, field);
      case OptionKind::kFloat:
        return ReadNumber<float>(table, field);
      case OptionKind::kIntList:
        return ReadList<int32_t>(table, field);
      case OptionKind::kFloatList:
        return ReadList<float>(table, field);
      case OptionKind::kSeed: {
        DELCHECK_ASSIGN_OR_RETURN(const int64_t seed, ReadScalar<int64_t>(table, field.slot, 0));
        return OptionValue{static_cast<double>(static_cast<int32_t>(seed))};
      }
      case OptionKind::kChoice: {
        const int8_t absent = FileCode(field.choices, field.file_default).value_or(0);
        DELCHECK_ASSIGN_OR_RETURN(const int8_t code, ReadScalar<int8_t>(table, field.slot, absent));
        DELCHECK_ASSIGN_OR_RETURN(const int value, ChoiceAt(field.choices, code, field.name));
        return OptionValue{static_cast<double>(value)};
      }
      case OptionKind::kString:
      case OptionKind::kBytes: {
        DELCHECK_ASSIGN_OR_RETURN(const Bytes text, ReadVector<uint8_t>(table, field.slot));
        if (!table.CheckField(flatbuffers::FieldIndexToOffset(field.slot))) return OptionValue();
        return OptionValue{0, {}, std::string(text.begin(), text.end())};
      }
    }
    return absl::InternalError("unknown kind of option");
  }

  // It selects other arithmetic, such as inputs quantized to 4 bits in blocks of 32.
  absl::Status RefuseQuantSpec(const flatbuffers::Table& fully_connected) {
    constexpr int kSlot = 5;
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<uint8_t> spec,
                              ReadVector<uint8_t>(fully_connected, kSlot));
    if (spec.empty()) return absl::OkStatus();
    return InvalidInput("FULLY_CONNECTED with the option quant_spec is not supported");
  }

  absl::StatusOr<Options> ReadOptions(TfLiteBuiltinOperator op, const wire::Node& stored) {
    const OptionLayout& layout = LayoutOf(op);
    const bool second = layout.is_in_second_set();
    const wire::Opaque* options = second ? stored.second_options() : stored.options();
    // Like the runtime, take another operator's options for none.
    if (options == nullptr ||
        (second ? stored.second_options_tag() : stored.options_tag()) != layout.tag) {
      return Options::FromBuiltinData(op, nullptr);
    }
    const auto& table = *reinterpret_cast<const flatbuffers::Table*>(options);
    if (op == kTfLiteBuiltinFullyConnected) DELCHECK_RETURN_IF_ERROR(RefuseQuantSpec(table));
    std::vector<OptionValue> values;
    for (const OptionField& field : layout.fields) {
      DELCHECK_ASSIGN_OR_RETURN(values.emplace_back(), ReadOption(table, field));
    }
    return OptionsFromValues(op, values);
  }

  template <typename T>
  absl::StatusOr<Bytes> ReadOtherField(const flatbuffers::Table& table, int slot, bool is_vector) {
    std::vector<T> items(1);
    if (is_vector) {
      DELCHECK_ASSIGN_OR_RETURN(items, ReadVector<T>(table, slot));
    } else {
      DELCHECK_ASSIGN_OR_RETURN(items.front(), ReadScalar<T>(table, slot, 0));
    }
    return Buffer::View(items.data(), items.size() * sizeof(T)).Copy();
  }

  absl::Status ReadOtherOptions(const wire::Node& stored, Node& node) {
    const auto [tag, fields] = OtherOptionsOf(node.op);
    if (stored.second_options() == nullptr || stored.second_options_tag() != tag)
      return absl::OkStatus();
    const auto& table = *reinterpret_cast<const flatbuffers::Table*>(stored.second_options());
    for (int slot = 0; slot < fields.size(); ++slot) {
      const bool is_vector = absl::ascii_isupper(fields[slot]);
      if (is_vector && !table.CheckField(flatbuffers::FieldIndexToOffset(slot))) continue;
      const int width = FieldWidth(fields[slot]);
      const auto read = width == 8   ? &Reader::ReadOtherField<int64_t>
                        : width == 4 ? &Reader::ReadOtherField<int32_t>
                                     : &Reader::ReadOtherField<uint8_t>;
      DELCHECK_ASSIGN_OR_RETURN(node.other_options[slot], (this->*read)(table, slot, is_vector));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Node> ReadNode(const wire::Node& stored) {
    if (stored.kind() >= SizeOf(kinds_))
      return InvalidInput("operator code entry ", stored.kind(), " does not exist");
    const wire::OperatorKind& kind = *kinds_->Get(stored.kind());
    Node node;
    node.op =
        static_cast<TfLiteBuiltinOperator>(std::max<int>(kind.narrow_code(), kind.wide_code()));
    node.version = kind.version();
    node.inputs = Copy(stored.inputs());
    node.outputs = Copy(stored.outputs());
    node.intermediates = Copy(stored.intermediates());
    DELCHECK_ASSIGN_OR_RETURN(node.options, ReadOptions(node.op, stored));
    DELCHECK_RETURN_IF_ERROR(ReadOtherOptions(stored, node));
    if (node.op == kTfLiteBuiltinCustom) {
      node.custom_name = Text(kind.custom_name());
      DELCHECK_ASSIGN_OR_RETURN(
          const Buffer options,
          InlineOrAppended(stored.custom_options(), stored.custom_options_offset(),
                           stored.custom_options_size()));
      if (Spend(options.size())) node.custom_options = options.Copy();
    }
    return node;
  }

  absl::StatusOr<Graph> ReadGraph(const wire::Graph& stored) {
    Graph graph;
    tensors_ = stored.tensors();
    graph.name = Text(stored.name());
    graph.inputs = Copy(stored.inputs());
    graph.outputs = Copy(stored.outputs());
    DELCHECK_RETURN_IF_ERROR(
        ReadEach("tensor", stored.tensors(), graph.tensors, &Reader::ReadTensor));
    DELCHECK_RETURN_IF_ERROR(ReadEach("node", stored.nodes(), graph.nodes, &Reader::ReadNode));
    return graph;
  }

  std::vector<Signature::Port> ReadPorts(const Tables<wire::Port>* stored) {
    std::vector<Signature::Port> ports;
    if (stored == nullptr) return ports;
    for (const wire::Port* port : *stored)
      ports.push_back({Text(port->name()), static_cast<int>(port->tensor())});
    return ports;
  }

  Signature ReadSignature(const wire::Signature& stored) {
    return {Text(stored.key()), static_cast<int>(stored.graph()), ReadPorts(stored.inputs()),
            ReadPorts(stored.outputs())};
  }

  absl::StatusOr<std::pair<std::string, Bytes>> ReadMetadata(const wire::MetadataEntry& stored) {
    DELCHECK_ASSIGN_OR_RETURN(const Buffer bytes, BufferAt(stored.buffer()));
    return std::pair(Text(stored.name()), Spend(bytes.size()) ? bytes.Copy() : Bytes());
  }

  absl::StatusOr<Model> ReadRoot(const wire::Model& root) {
    if (root.format_version() != kTfliteFormatVersion) {
      return InvalidInput("the model has format version ", root.format_version(), ", not ",
                          kTfliteFormatVersion);
    }
    kinds_ = root.kinds();
    Model model;
    std::vector<std::pair<std::string, Bytes>> metadata;
    DELCHECK_RETURN_IF_ERROR(ReadEach("buffer", root.buffers(), buffers_, &Reader::ReadBuffer));
    DELCHECK_RETURN_IF_ERROR(ReadEach("subgraph", root.graphs(), model.graphs, &Reader::ReadGraph));
    DELCHECK_RETURN_IF_ERROR(
        ReadEach("signature", root.signatures(), model.signatures, &Reader::ReadSignature));
    DELCHECK_RETURN_IF_ERROR(
        ReadEach("metadata entry", root.metadata(), metadata, &Reader::ReadMetadata));
    for (auto& [name, bytes] : metadata) model.metadata[name] = std::move(bytes);
    return model;
  }

  const Buffer& file_;
  const std::map<uint64_t, Buffer>& appended_;
  flatbuffers::Verifier verifier_;
  int64_t budget_;  // Bytes that may still be copied out of the file.
  const Tables<wire::OperatorKind>* kinds_ = nullptr;
  const Tables<wire::Tensor>* tensors_ = nullptr;  // Of the graph that is being read.
  std::vector<Buffer> buffers_;
};

}  // namespace

absl::StatusOr<Model> ParseModel(const Bytes& file) { return ParseModel(Buffer(file)); }

absl::StatusOr<Model> ParseModel(const Buffer& file, const std::map<uint64_t, Buffer>& appended) {
  constexpr size_t kHeaderBytes = 8;  // The root's offset, then the identifier.
  if (file.size() < kHeaderBytes || !wire::ModelBufferHasIdentifier(file.data())) {
    return InvalidInput("not a .tflite model: ",
                        file.empty() ? "the file is empty" : "it lacks the TFL3 identifier");
  }

  DELCHECK_ASSIGN_OR_RETURN(Model model, Reader(file, appended).Read());
  file.Evict();
  DELCHECK_RETURN_IF_ERROR(ValidateModel(model));
  return model;
}

absl::StatusOr<Model> ReadModel(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Buffer file, Buffer::Open(path));
  absl::StatusOr<Model> model = ParseModel(file);
  if (!model.ok()) return InvalidInput(path, ": ", model.status().message());
  return model;
}

}  // namespace delcheck
