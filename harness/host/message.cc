#include "harness/host/message.h"

#include <cmath>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "absl/base/casts.h"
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

constexpr int kProtocolVersion = 5;
constexpr size_t kNumbersPart = 1;
constexpr uint8_t kBurstMark = '*';  // In place of the JSON.
constexpr uint64_t kMaxParts = 1 << 20;
constexpr uint64_t kMaxPartBytes = uint64_t{1} << 32;

void AppendWord(uint64_t word, Bytes& bytes) {
  const auto* start = reinterpret_cast<const uint8_t*>(&word);
  bytes.insert(bytes.end(), start, start + sizeof(word));
}

uint64_t WordAt(absl::Span<const uint8_t> bytes, size_t index) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + index * sizeof(word), sizeof(word));
  return word;
}

// Puts a message together. Arrays' bytes become parts of their own, in the order of their mention.
class Writer {
 public:
  json header;

  void Number(int64_t number) { AppendWord(number, parts_[kNumbersPart]); }
  void Count(size_t count) { AppendWord(count, parts_[kNumbersPart]); }
  void List(const std::vector<int>& numbers) {
    Count(numbers.size());
    for (const int number : numbers) Number(number);
  }
  void Part(Bytes bytes) { parts_.push_back(std::move(bytes)); }
  void Arrays(const std::vector<Array>& arrays) {
    Count(arrays.size());
    for (const Array& array : arrays) {
      Number(array.type);
      List(array.shape);
      Part(array.bytes);
    }
  }

  Message Finish() && {
    if (!header.is_null()) {
      const std::string text = JsonText(header);
      parts_.front().assign(text.begin(), text.end());
    }
    return std::move(parts_);
  }

  Writer() {
    constexpr size_t kUsualParts = 8;
    constexpr size_t kUsualNumberBytes = 512;
    parts_.reserve(kUsualParts);
    parts_.resize(kNumbersPart + 1);
    parts_.back().reserve(kUsualNumberBytes);
  }

 private:
  Message parts_;
};

// Takes it apart in the same order. Throws, since a delegate may have scribbled on it.
class Reader {
 public:
  explicit Reader(const Message& message)
      : header(message.at(0).empty() ? json() : json::parse(message[0])),
        message_(message),
        numbers_(message.at(kNumbersPart)) {}

  const json header;

  int64_t Number() {
    if (NumbersLeft() == 0) throw std::invalid_argument("it ends early");
    return static_cast<int64_t>(WordAt(numbers_, next_number_++));
  }
  int Int() { return static_cast<int>(Number()); }
  bool Flag() { return Number() != 0; }
  size_t Count() {
    const auto count = static_cast<size_t>(Number());
    if (count > NumbersLeft()) throw std::invalid_argument("a count is too large");
    return count;
  }
  template <typename Enum>
  Enum Code() {
    return static_cast<Enum>(Int());
  }
  std::vector<int> List() {
    std::vector<int> numbers(Count());
    for (int& number : numbers) number = Int();
    return numbers;
  }
  const Bytes& Part() { return message_.at(next_part_++); }
  std::vector<Array> Arrays() {
    std::vector<Array> arrays(Count());
    for (Array& array : arrays) {
      array = {Code<TfLiteType>(), List(), Part()};
      if (IsNumeric(array.type) &&
          array.bytes.size() != ByteCount(array.type, ElementCount(array.shape))) {
        throw std::invalid_argument("an array's size does not fit its shape");
      }
    }
    return arrays;
  }

 private:
  size_t NumbersLeft() const { return numbers_.size() / sizeof(uint64_t) - next_number_; }

  const Message& message_;
  const Bytes& numbers_;
  size_t next_number_ = 0;
  size_t next_part_ = kNumbersPart + 1;
};

template <typename T, typename Function>
absl::StatusOr<T> Decode(const Message& message, const Function& read) {
  try {
    Reader in(message);
    return read(in);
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

void WriteStep(const Step& step, Writer& out) {
  for (const int number :
       {static_cast<int>(step.kind), step.slot, step.input_set, step.interpreter,
        static_cast<int>(step.layout), int{step.may_fail}, int{step.on_other_thread}})
    out.Number(number);
}

Step ReadStep(Reader& in) {
  return {in.Code<Step::Kind>(),   in.Int(),  in.Int(), in.Int(),
          in.Code<TensorLayout>(), in.Flag(), in.Flag()};
}

void WriteResult(const StepResult& step, size_t position, Writer& out) {
  out.Number(step.status);
  out.Number(step.delegated ? 1 : 0);
  out.Number(step.left_on_device ? 1 : 0);
  out.Count(step.claims.size());
  for (const Claim& claim : step.claims) {
    out.Number(claim.slot);
    out.Number(claim.subgraph);
    out.List(claim.nodes);
  }
  out.Arrays(step.outputs);
  const auto more = [&]() -> json& { return out.header["steps"][position]; };
  if (!step.failed_callback.empty()) more()["failed_callback"] = step.failed_callback;
  if (step.seconds) more()["seconds"] = *step.seconds;
  if (step.memory_bytes) more()["memory_bytes"] = *step.memory_bytes;
}

StepResult ReadResult(Reader& in) {
  StepResult step;
  step.status = in.Code<TfLiteStatus>();
  step.delegated = in.Flag();
  step.left_on_device = in.Flag();
  step.claims.resize(in.Count());
  for (Claim& claim : step.claims) claim = {in.Int(), in.Int(), in.List()};
  step.outputs = in.Arrays();
  return step;
}

void ReadRarities(const json& header, Observation& observation) {
  JsonReader read(header, "");
  read("findings", observation.findings);
  read("unwritten_output", observation.unwritten_output);
  read("gap", observation.gap);
  read("libraries", observation.libraries);
  for (std::string& path : observation.libraries) path = Unescaped(path);
  read("needs_inspection", observation.needs_inspection);
  read("notes", observation.notes);
  read("injected", observation.failure_was_injected);
  read("log", observation.log);
  auto step = observation.steps.begin();
  for (const json& more : header.value("steps", json::array())) {
    if (step == observation.steps.end()) break;
    JsonReader read_step(more, "steps");
    read_step("failed_callback", step->failed_callback);
    read_step("seconds", step->seconds);
    read_step("memory_bytes", step->memory_bytes);
    ++step;
  }
}

absl::StatusOr<std::map<uint64_t, Buffer>> MapAppended(const json& header) {
  std::map<std::string, Buffer> files;
  std::map<uint64_t, Buffer> appended;
  if (!header.contains("appended")) return appended;
  for (const json& part : header["appended"]) {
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
  size_t bytes = sizeof(uint64_t);
  for (const Bytes& part : message) bytes += sizeof(uint64_t) + part.size();
  Bytes frame;
  frame.reserve(bytes);
  AppendWord(message.size(), frame);
  for (const Bytes& part : message) AppendWord(part.size(), frame);
  for (const Bytes& part : message) frame.insert(frame.end(), part.begin(), part.end());
  return frame;
}

absl::StatusOr<std::optional<Message>> TakeMessage(absl::Span<const uint8_t>& received) {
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
  message.reserve(parts);
  const uint8_t* next = received.data() + header_bytes;
  for (size_t part = 1; part <= parts; ++part) {
    message.emplace_back(next, next + WordAt(received, part));
    next += message.back().size();
  }
  received.remove_prefix(frame_bytes);
  return message;
}

absl::StatusOr<std::optional<Message>> TakeMessage(Bytes& received) {
  absl::Span<const uint8_t> rest = received;
  absl::StatusOr<std::optional<Message>> message = TakeMessage(rest);
  received.erase(received.begin(), received.end() - static_cast<ptrdiff_t>(rest.size()));
  return message;
}

Message EncodeGreeting(const Greeting& greeting) {
  Writer out;
  // For a worker to try its runtime on. NPUs take a RELU.
  Model model = SmallestCase().model;
  model.graphs.front().nodes.front().op = kTfLiteBuiltinRelu;
  out.Part(SerializeModel(model));
  json& header = out.header;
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
  header["step_names"] = StepNames();
  for (int type = 0; type <= kTfLiteFloat8E5M2; ++type)
    header["type_names"].push_back(TypeName(static_cast<TfLiteType>(type)));
  return std::move(out).Finish();
}

absl::StatusOr<Greeting> DecodeGreeting(const Message& message) {
  return Decode<Greeting>(message, [](const Reader& in) {
    const json& header = in.header;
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
  Writer out;
  json& header = out.header = ConditionsToJson(test_case);
  if (test_case.label.origin != Origin::kSuite) header["is_own"] = true;
  if (test_case.loop_start) header["leak_seconds"] = leak_seconds;
  if (!test_case.neighbours.empty())
    header["neighbours"] = LocatedSpecs(test_case.neighbours, plugin_dir);
  ModelParts file =
      locate ? SerializeInParts(test_case.model) : ModelParts{SerializeModel(test_case.model)};
  out.Part(std::move(file.flatbuffer));
  for (const auto& [position, bytes] : file.appended) {
    header["appended"].push_back(json::array(
        {position, locate(*bytes.file()), bytes.data() - bytes.file()->start, bytes.size()}));
  }
  out.Count(test_case.steps.size());
  for (const Step& step : test_case.steps) WriteStep(step, out);
  out.List(test_case.focus);
  out.Count(test_case.input_sets.size());
  for (const std::vector<Array>& inputs : test_case.input_sets) out.Arrays(inputs);
  return std::move(out).Finish();
}

absl::StatusOr<Order> DecodeOrder(const Message& message) {
  return Decode<Order>(message, [](Reader& in) -> absl::StatusOr<Order> {
    Order order;
    Case& test_case = order.test_case;
    DELCHECK_ASSIGN_OR_RETURN(const auto appended, MapAppended(in.header));
    DELCHECK_ASSIGN_OR_RETURN(test_case.model, ParseModel(Buffer(in.Part()), appended));
    if (!in.header.is_null()) {
      ScriptFromJson(in.header, test_case);
      if (in.header.contains("is_own")) test_case.label.origin = Origin::kCaseFolder;
      for (DelegateSpec& neighbour : test_case.neighbours) neighbour = Unescaped(neighbour);
      order.leak_seconds = in.header.value("leak_seconds", 0.0);
    }
    test_case.steps.resize(in.Count());
    for (Step& step : test_case.steps) step = ReadStep(in);
    test_case.focus = in.List();
    test_case.input_sets.resize(in.Count());
    for (std::vector<Array>& inputs : test_case.input_sets) inputs = in.Arrays();
    return order;
  });
}

Message EncodeBurst(std::vector<Bytes> orders) {
  orders.insert(orders.begin(), Bytes{kBurstMark});
  return orders;
}

std::vector<Message> DecodeBurst(const Message& message) {
  std::vector<Message> orders;
  if (message.front() != Bytes{kBurstMark}) return orders;
  for (absl::Span<const uint8_t> frame : absl::MakeSpan(message).subspan(1))
    orders.push_back(TakeMessage(frame).value_or(std::nullopt).value_or(Message()));
  return orders;
}

Message EncodeObservation(const Observation& observation) {
  Writer out;
  out.Number(absl::bit_cast<int64_t>(observation.seconds));
  out.Number(observation.delegate_flags);
  out.Count(observation.steps.size());
  for (size_t i = 0; i < observation.steps.size(); ++i) WriteResult(observation.steps[i], i, out);
  json& header = out.header;
  for (const Finding& finding : observation.findings)
    header["findings"].push_back(Written(finding));
  if (observation.unwritten_output)
    header["unwritten_output"] = Written(*observation.unwritten_output);
  if (observation.failure_was_injected) header["injected"] = true;
  if (observation.gap) header["gap"] = Written(*observation.gap);
  for (const std::string& path : observation.libraries)
    header["libraries"].push_back(absl::Base64Escape(path));
  if (observation.needs_inspection) header["needs_inspection"] = true;
  if (!observation.notes.empty()) header["notes"] = observation.notes;
  if (!observation.log.empty()) header["log"] = observation.log;
  return std::move(out).Finish();
}

absl::StatusOr<Observation> DecodeObservation(const Message& message) {
  return Decode<Observation>(message, [](Reader& in) {
    Observation observation;
    observation.seconds = absl::bit_cast<double>(in.Number());
    if (!std::isfinite(observation.seconds)) throw std::invalid_argument("a time is no number");
    observation.delegate_flags = in.Number();
    observation.steps.resize(in.Count());
    for (StepResult& step : observation.steps) step = ReadResult(in);
    if (!in.header.is_null()) ReadRarities(in.header, observation);
    return observation;
  });
}

}  // namespace delcheck
