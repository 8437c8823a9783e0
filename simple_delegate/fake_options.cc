#include "simple_delegate/fake_options.h"

#include <iterator>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "simple_delegate/faults.h"

namespace delcheck {
namespace {

using Text = const std::string&;

// Long enough to stand for any compiler, and short enough to fit every clock's range.
constexpr double kMaxCompileSeconds = 3600;

struct NamedBit {
  const char* name;
  int bit;
};

constexpr NamedBit kFlags[] = {
    {"none", kTfLiteDelegateFlagsNone},
    {"dynamic", kTfLiteDelegateFlagsAllowDynamicTensors},
    {"shapes", kTfLiteDelegateFlagsRequirePropagatedShapes},
    {"profiling", kTfLiteDelegateFlagsPerOperatorProfiling},
    {"hint", kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate},
};

constexpr NamedBit kStages[] = {
    {"none", SimpleDelegateOptions::kNone},
    {"init", SimpleDelegateOptions::kFailOnInit},
    {"prepare", SimpleDelegateOptions::kFailOnPrepare},
    {"invoke", SimpleDelegateOptions::kFailOnInvoke},
};

std::string Trimmed(absl::string_view text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

// The row of a table that has this name, in any letter case.
template <typename Table>
auto Find(const Table& table, Text name) -> absl::StatusOr<decltype(&*std::begin(table))> {
  std::vector<std::string> names;
  for (const auto& row : table) {
    if (absl::EqualsIgnoreCase(row.name, Trimmed(name))) return &row;
    names.emplace_back(row.name);
  }
  return InvalidInput("'", name, "' is not one of ", absl::StrJoin(names, ", "));
}

// Parses each item of a comma-separated list.
template <typename T, typename Parse>
absl::StatusOr<std::vector<T>> ParseList(Text text, Parse parse) {
  std::vector<T> items;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    DELCHECK_ASSIGN_OR_RETURN(items.emplace_back(), parse(Trimmed(item)));
  }
  return items;
}

template <typename Table>
absl::StatusOr<int> ParseBits(const Table& table, Text text) {
  DELCHECK_ASSIGN_OR_RETURN(const auto rows, ParseList<const NamedBit*>(text, [&](Text name) {
                              return Find(table, name);
                            }));
  int bits = 0;
  for (const NamedBit* row : rows) bits |= row->bit;
  return bits;
}

absl::StatusOr<TfLiteBuiltinOperator> ParseOperator(Text name) {
  if (const auto op = ParseOperatorName(name)) return *op;
  return InvalidInput("'", name, "' is not a builtin operator");
}

absl::StatusOr<std::string> ParseTypeLabel(Text text) {
  std::string label = absl::AsciiStrToLower(text);
  if (label == "dynamic-range" || ParseTypeName(label)) return label;
  return InvalidInput("'", text, "' is not a type label such as float32, int8 or dynamic-range");
}

absl::StatusOr<double> ParseSeconds(Text text) {
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds) && seconds >= 0 && seconds <= kMaxCompileSeconds) {
    return seconds;
  }
  return InvalidInput("expected a number of seconds from 0 to ", kMaxCompileSeconds);
}

template <typename Field, typename Value>
absl::Status Set(Field& field, absl::StatusOr<Value> value) {
  DELCHECK_ASSIGN_OR_RETURN(field, std::move(value));
  return absl::OkStatus();
}

template <int kOption>
absl::Status SetOption(Text text, FakeConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(const bool on, fake::ParseSwitch(text));
  config.options = on ? config.options | kOption : config.options & ~kOption;
  return absl::OkStatus();
}

absl::Status SetFailures(Text text, FakeConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(const int stages, ParseBits(kStages, text));
  config.options |= stages;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<const FakeFault*>> ParseFaults(Text text) {
  return ParseList<const FakeFault*>(text, [](Text name) { return Find(AllFaults(), name); });
}

absl::Status SetFault(Text text, FakeConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(const auto faults, ParseFaults(text));
  if (faults.empty()) return InvalidInput("name a fault; see `delcheck list faults`");
  for (const FakeFault* fault : faults) config.habits.push_back(fault->make);
  return absl::OkStatus();
}

absl::Status AddHabits(const std::vector<FakeQuirk>& table, Text text, FakeConfig& config) {
  if (absl::EqualsIgnoreCase(Trimmed(text), "all")) {
    for (const FakeQuirk& row : table) config.habits.push_back(row.make);
    return absl::OkStatus();
  }
  const auto find = [&table](Text name) { return Find(table, name); };
  DELCHECK_ASSIGN_OR_RETURN(const auto rows, ParseList<const FakeQuirk*>(text, find));
  for (const FakeQuirk* row : rows) config.habits.push_back(row->make);
  return absl::OkStatus();
}

struct Key {
  const char* name;
  absl::Status (*set)(Text value, FakeConfig& config);
};

constexpr Key kKeys[] = {
    {"ops",
     [](Text v, FakeConfig& c) {
       return Set(c.ops, ParseList<TfLiteBuiltinOperator>(v, ParseOperator));
     }},
    {"types",
     [](Text v, FakeConfig& c) { return Set(c.types, ParseList<std::string>(v, ParseTypeLabel)); }},
    {"nodes",
     [](Text v, FakeConfig& c) { return Set(c.nodes, ParseList<int>(v, fake::ParseCount)); }},
    {"min_ops_per_subset",
     [](Text v, FakeConfig& c) { return Set(c.min_ops_per_subset, fake::ParseCount(v)); }},
    {"flags", [](Text v, FakeConfig& c) { return Set(c.flags, ParseBits(kFlags, v)); }},
    {"fail_on", SetFailures},
    {"automatic_shape_propagation", SetOption<SimpleDelegateOptions::kAutomaticShapePropagation>},
    {"no_custom_op", SetOption<SimpleDelegateOptions::kNoCustomOp>},
    {"dynamic_output", SetOption<SimpleDelegateOptions::kSetOutputTensorDynamic>},
    {"buffer_handles",
     [](Text v, FakeConfig& c) { return Set(c.buffer_handles, fake::ParseSwitch(v)); }},
    {"cache_dir",
     [](Text v, FakeConfig& c) { return Set(c.cache_dir, absl::StatusOr<std::string>(v)); }},
    {"compile_seconds",
     [](Text v, FakeConfig& c) { return Set(c.compile_seconds, ParseSeconds(v)); }},
    {"quirk", [](Text v, FakeConfig& c) { return AddHabits(AllQuirks(), v, c); }},
    {"arithmetic", [](Text v, FakeConfig& c) { return AddHabits(AllLooseArithmetic(), v, c); }},
    {"fault", SetFault},  // After the quirks, so that none of them undoes it.
    {"fault_node", [](Text v, FakeConfig& c) { return Set(c.fault_node, fake::ParseCount(v)); }},
};

// The last value of each key that was given, in the order of kKeys.
using Settings = std::map<const Key*, std::string>;

absl::Status AddImpliedOptions(const FakeFault& fault, Settings& settings) {
  for (const std::string& option : fault.options) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(option, '=');
    DELCHECK_ASSIGN_OR_RETURN(const Key* key, Find(kKeys, parts.first));
    if (settings.emplace(key, parts.second).second && absl::StrContains(option, "{tmp}")) {
      return InvalidInput("the fault ", fault.name, " needs the option ", option);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<FakeConfig> ParseFakeOptions(const FakeOptions& options) {
  Settings settings;
  std::vector<const FakeFault*> faults;
  for (const auto& [name, value] : options) {
    const absl::StatusOr<const Key*> key = Find(kKeys, name);
    DELCHECK_RETURN_IF_ERROR(fake::BlameOption(name, value, key.status()));
    settings[*key] = value;
    if ((*key)->set == SetFault) faults = ParseFaults(value).value_or(faults);
  }
  for (const FakeFault* fault : faults)
    DELCHECK_RETURN_IF_ERROR(AddImpliedOptions(*fault, settings));
  FakeConfig config;
  for (const auto& [key, value] : settings) {
    DELCHECK_RETURN_IF_ERROR(fake::BlameOption(key->name, value, key->set(value, config)));
  }
  return config;
}

absl::StatusOr<DelegatePtr> CreateSimpleDelegate(const FakeOptions& options) {
  DELCHECK_ASSIGN_OR_RETURN(FakeConfig config, ParseFakeOptions(options));
  return fake::ToDelegatePtr(SimpleDelegate::FromConfig(std::move(config)));
}

namespace fake {

absl::StatusOr<bool> ParseSwitch(const std::string& text) {
  bool on = false;
  if (absl::SimpleAtob(Trimmed(text), &on)) return on;
  return InvalidInput("expected true or false");
}

absl::StatusOr<int> ParseCount(const std::string& text) {
  int count = 0;
  if (absl::SimpleAtoi(text, &count) && count >= 0) return count;
  return InvalidInput("'", text, "' is not a whole number from 0 up");
}

absl::Status BlameOption(const std::string& key, const std::string& value,
                         const absl::Status& status) {
  if (status.ok()) return status;
  return InvalidInput("option ", key, "=", value, ": ", status.message());
}

DelegatePtr ToDelegatePtr(std::unique_ptr<SimpleDelegate> delegate) {
  return {delegate.release()->get_tf_lite_delegate(), Destroy};
}

TfLiteDelegate* CreateForPlugin(absl::StatusOr<DelegatePtr> (*create)(const FakeOptions&),
                                const char* const* keys, const char* const* values, size_t count,
                                void (*report_error)(const char*)) {
  FakeOptions options;
  for (size_t i = 0; i < count; ++i) options.emplace_back(keys[i], values[i]);
  absl::StatusOr<DelegatePtr> delegate = create(options);
  if (delegate.ok()) return delegate->release();
  if (report_error != nullptr) report_error(std::string(delegate.status().message()).c_str());
  return nullptr;
}

void Destroy(TfLiteDelegate* delegate) {
  if (delegate != nullptr) delete &SimpleDelegate::Of(delegate);
}

}  // namespace fake
}  // namespace delcheck
