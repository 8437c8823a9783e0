#include "harness/host/message.h"

#include <cstring>
#include <exception>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/json_fields.h"
#include "base/json_text.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "harness/cases/case_json.h"
#include "harness/cases/result_json.h"
#include "harness/host/accelerator.h"
#include "harness/host/delegate_loader.h"
#include "harness/host/stable_settings.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/tflite_file.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

using nlohmann::json;

constexpr int kProtocolVersion = 3;
constexpr uint64_t kMaxParts = 1 << 20;
constexpr uint64_t kMaxPartBytes = uint64_t{1} << 32;

void AppendWord(uint64_t word, Bytes& bytes) {
  const auto* start = reinterpret_cast<const uint8_t*>(&word);
  bytes.insert(bytes.end(), start, start + sizeof(word));
}

uint64_t WordAt(const Bytes& bytes, size_t index) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + index * sizeof(word), sizeof(word));
  return word;
}

// Calls `write(header, message)`, which may add parts.
template <typename Writer>
Message Encode(const Writer& write) {
  Message message(1);
  json header = json::object();
  write(header, message);
  const std::string text = JsonText(header);
  message.front().assign(text.begin(), text.end());
  return message;
}

template <typename T, typename Reader>
absl::StatusOr<T> Decode(const Message& message, const Reader& read) {
  try {
    return read(json::parse(message.at(0)));
  } catch (const std::exception& error) {
    return absl::DataLossError(absl::StrCat("malformed message: ", error.what()));
  }
}

// With the library's path, which the Python worker cannot work out.
json LocatedSpec(const DelegateSpec& spec, const std::string& plugin_dir) {
  json out = {{"name", absl::Base64Escape(spec.name)},
              {"library", absl::Base64Escape(LibraryPath(spec.name, plugin_dir))}};
  json& options = out["options"] = json::array();
  for (const auto& [key, value] : spec.options)
    options.push_back(json::array({absl::Base64Escape(key), absl::Base64Escape(value)}));
  return out;
}

std::string Unescaped(const std::string& base64) {
  std::string text;
  absl::Base64Unescape(base64, &text);
  return text;
}

DelegateSpec Unescaped(DelegateSpec spec) {
  for (auto& [key, value] : spec.options)
    std::tie(key, value) = std::pair(Unescaped(key), Unescaped(value));
  return {Unescaped(spec.name), std::move(spec.options)};
}

// Nor can it turn a stable delegate's settings into their flatbuffer.
void AddSettings(const Greeting& greeting, json& delegate) {
  for (const auto& [key, text] : greeting.delegate.options) {
    if (key != kSettingsOption) continue;
    const auto settings = ParseStableSettings(WithCaseFolder(text, greeting.case_folder));
    if (settings.ok()) delegate["settings"] = settings->flatbuffer;
  }
}

json LocatedSpecs(const std::vector<DelegateSpec>& specs, const std::string& plugin_dir) {
  json out = json::array();
  for (const DelegateSpec& spec : specs) out.push_back(LocatedSpec(spec, plugin_dir));
  return out;
}

json ArraysToJson(const std::vector<Array>& arrays, Message& message) {
  json out = json::array();
  for (const Array& array : arrays) {
    out.push_back(json::array({TypeName(array.type), array.shape, message.size()}));
    message.push_back(array.bytes);
  }
  return out;
}

std::vector<Array> ArraysFromJson(const json& in, const Message& message) {
  std::vector<Array> arrays;
  for (const json& entry : in) {
    const std::optional<TfLiteType> type = ParseTypeName(entry.at(0));
    if (!type) throw std::invalid_argument("unknown type");
    Array array{*type, entry.at(1), message.at(entry.at(2))};
    if (IsNumeric(array.type) &&
        array.bytes.size() != ByteCount(array.type, ElementCount(array.shape))) {
      throw std::invalid_argument("an array's size does not fit its shape");
    }
    arrays.push_back(std::move(array));
  }
  return arrays;
}

json StepToJson(const StepResult& step, Message& message) {
  json out = json::object();
  if (step.status != kTfLiteOk) out["status"] = step.status;
  if (!step.failed_callback.empty()) out["failed_callback"] = step.failed_callback;
  for (const Claim& claim : step.claims) {
    out["claims"].push_back(json::array({claim.slot, claim.subgraph, claim.nodes}));
  }
  if (step.delegated) out["delegated"] = true;
  if (step.left_on_device) out["left_on_device"] = true;
  if (step.seconds) out["seconds"] = *step.seconds;
  if (step.memory_bytes) out["memory_bytes"] = *step.memory_bytes;
  if (!step.outputs.empty()) out["outputs"] = ArraysToJson(step.outputs, message);
  return out;
}

StepResult StepFromJson(const json& in, const Message& message) {
  StepResult step;
  step.status = in.value("status", kTfLiteOk);
  step.failed_callback = in.value("failed_callback", "");
  for (const json& claim : in.value("claims", json::array())) {
    step.claims.push_back({claim.at(0), claim.at(1), claim.at(2)});
  }
  step.delegated = in.value("delegated", false);
  step.left_on_device = in.value("left_on_device", false);
  if (in.contains("seconds")) step.seconds = in["seconds"].get<double>();
  if (in.contains("memory_bytes")) step.memory_bytes = in["memory_bytes"].get<double>();
  if (in.contains("outputs")) step.outputs = ArraysFromJson(in["outputs"], message);
  return step;
}

absl::StatusOr<std::map<uint64_t, Buffer>> MapAppended(const json& header) {
  std::map<std::string, Buffer> files;
  std::map<uint64_t, Buffer> appended;
  for (const json& part : header.value("appended", json::array())) {
    Buffer& file = files[part.at(1)];
    if (file == nullptr) {
      DELCHECK_ASSIGN_OR_RETURN(file, Buffer::Open(part.at(1)));
    }
    if (!file.Holds(part.at(2), part.at(3)))
      return absl::DataLossError("the model's file has changed");
    appended[part.at(0)] = file.Slice(part.at(2), part.at(3));
  }
  return appended;
}

template <typename Value>
json Written(Value value) {
  return JsonWriter::Write(value);
}

}  // namespace

Bytes Frame(const Message& message) {
  Bytes frame;
  AppendWord(message.size(), frame);
  for (const Bytes& part : message) AppendWord(part.size(), frame);
  for (const Bytes& part : message) frame.insert(frame.end(), part.begin(), part.end());
  return frame;
}

absl::StatusOr<std::optional<Message>> TakeMessage(Bytes& received) {
  if (received.size() < sizeof(uint64_t)) return std::nullopt;
  const uint64_t parts = WordAt(received, 0);
  if (parts == 0 || parts > kMaxParts) return absl::DataLossError("malformed frame");
  const size_t header_bytes = (1 + parts) * sizeof(uint64_t);
  if (received.size() < header_bytes) return std::nullopt;

  size_t frame_bytes = header_bytes;
  for (size_t part = 1; part <= parts; ++part) {
    if (WordAt(received, part) > kMaxPartBytes) return absl::DataLossError("malformed frame");
    frame_bytes += WordAt(received, part);
  }
  if (received.size() < frame_bytes) return std::nullopt;

  Message message;
  const uint8_t* next = received.data() + header_bytes;
  for (size_t part = 1; part <= parts; ++part) {
    message.emplace_back(next, next + WordAt(received, part));
    next += message.back().size();
  }
  received.erase(received.begin(), received.begin() + static_cast<ptrdiff_t>(frame_bytes));
  return message;
}

Message EncodeGreeting(const Greeting& greeting) {
  return Encode([&](json& header, Message& message) {
    // For a worker to try its runtime on. NPUs take a RELU.
    Model model = SmallestCase().model;
    model.graphs.front().nodes.front().op = kTfLiteBuiltinRelu;
    message.push_back(SerializeModel(model));
    header["delegate"] = LocatedSpec(greeting.delegate, greeting.plugin_dir);
    AddSettings(greeting, header["delegate"]);
    header["partners"] = LocatedSpecs(greeting.partners, greeting.plugin_dir);
    header["protocol"] = kProtocolVersion;
    header["plugin_dir"] = absl::Base64Escape(greeting.plugin_dir);
    header["case_folder"] = absl::Base64Escape(greeting.case_folder);
    header["python"] = absl::Base64Escape(greeting.accelerator.python);
    header["precision"] = greeting.accelerator.precision;
    header["opaque_options"] =
        OpaqueOptions(greeting.delegate.options, greeting.accelerator.precision);
    header["driver_advice"] = kDriverAdvice;
  });
}

absl::StatusOr<Greeting> DecodeGreeting(const Message& message) {
  return Decode<Greeting>(message, [](const json& header) {
    if (header.at("protocol") != kProtocolVersion) {
      throw std::invalid_argument("the worker is of another release of delcheck");
    }
    Greeting greeting{Unescaped(SpecFromJson(header.at("delegate"))),
                      {},
                      Unescaped(header.at("plugin_dir").get<std::string>()),
                      Unescaped(header.at("case_folder").get<std::string>()),
                      {Unescaped(header.at("python").get<std::string>()), header.at("precision")}};
    for (const json& partner : header.at("partners"))
      greeting.partners.push_back(Unescaped(SpecFromJson(partner)));
    return greeting;
  });
}

Message EncodeOrder(const Case& test_case, double leak_seconds, const std::string& plugin_dir,
                    const LocateFile& locate) {
  return Encode([&](json& header, Message& message) {
    header = ScriptToJson(test_case);
    if (test_case.label.origin != Origin::kSuite) header["is_own"] = true;
    if (test_case.loop_start) header["leak_seconds"] = leak_seconds;
    if (!test_case.neighbours.empty())
      header["neighbours"] = LocatedSpecs(test_case.neighbours, plugin_dir);
    ModelParts file =
        locate ? SerializeInParts(test_case.model) : ModelParts{SerializeModel(test_case.model)};
    message.push_back(std::move(file.flatbuffer));
    for (const auto& [position, bytes] : file.appended) {
      header["appended"].push_back(json::array(
          {position, locate(*bytes.file()), bytes.data() - bytes.file()->start, bytes.size()}));
    }
    json& sets = header["input_sets"] = json::array();
    for (const auto& inputs : test_case.input_sets) sets.push_back(ArraysToJson(inputs, message));
  });
}

absl::StatusOr<Order> DecodeOrder(const Message& message) {
  return Decode<Order>(message, [&](const json& header) -> absl::StatusOr<Order> {
    Case test_case;
    DELCHECK_ASSIGN_OR_RETURN(const auto appended, MapAppended(header));
    DELCHECK_ASSIGN_OR_RETURN(test_case.model, ParseModel(Buffer(message.at(1)), appended));
    ScriptFromJson(header, test_case);
    if (header.contains("is_own")) test_case.label.origin = Origin::kCaseFolder;
    for (DelegateSpec& neighbour : test_case.neighbours) neighbour = Unescaped(neighbour);
    for (const json& inputs : header.at("input_sets")) {
      test_case.input_sets.push_back(ArraysFromJson(inputs, message));
    }
    return Order{std::move(test_case), header.value("leak_seconds", 0.0)};
  });
}

Message EncodeObservation(const Observation& observation) {
  return Encode([&](json& header, Message& message) {
    for (const StepResult& step : observation.steps) {
      header["steps"].push_back(StepToJson(step, message));
    }
    for (const Finding& finding : observation.findings) {
      header["findings"].push_back(Written(finding));
    }
    if (observation.unwritten_output) {
      header["unwritten_output"] = Written(*observation.unwritten_output);
    }
    if (observation.failure_was_injected) header["injected"] = true;
    header["flags"] = observation.delegate_flags;
    if (observation.gap) header["gap"] = Written(*observation.gap);
    for (const std::string& path : observation.libraries)
      header["libraries"].push_back(absl::Base64Escape(path));
    if (observation.needs_inspection) header["needs_inspection"] = true;
    if (!observation.notes.empty()) header["notes"] = observation.notes;
    if (!observation.log.empty()) header["log"] = observation.log;
  });
}

absl::StatusOr<Observation> DecodeObservation(const Message& message) {
  return Decode<Observation>(message, [&](const json& header) {
    Observation observation;
    for (const json& step : header.value("steps", json::array())) {
      observation.steps.push_back(StepFromJson(step, message));
    }
    JsonReader read(header, "");
    read("findings", observation.findings);
    read("unwritten_output", observation.unwritten_output);
    read("gap", observation.gap);
    read("libraries", observation.libraries);
    for (std::string& path : observation.libraries) path = Unescaped(path);
    read("needs_inspection", observation.needs_inspection);
    read("notes", observation.notes);
    observation.delegate_flags = header.value("flags", int64_t{0});
    observation.failure_was_injected = header.value("injected", false);

    observation.log = header.value("log", "");
    return observation;
  });
}

}  // namespace delcheck
