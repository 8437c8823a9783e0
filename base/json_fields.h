// Structs to and from JSON. Each names its fields once, in a `Fields(value, visit)`, and each enum
// its values, in order, in a `NamesOf(value)`. A key that a file lacks keeps its default, so adding
// one needs no new format.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace delcheck {

class JsonWriter {
  using Json = nlohmann::json;

 public:
  template <typename Value>
  static Json Write(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      return NamesOf(value).at(static_cast<size_t>(value));
    } else if constexpr (std::is_integral_v<Value>) {
      return value;
    } else {
      JsonWriter writer;
      Fields(value, writer);
      return std::move(writer.object_);
    }
  }

  // Empty text is null.
  template <typename Value>
  void operator()(const char* key, Value& value) {
    Json& slot = object_[key] = Write(value);
    if (slot.is_string() && slot.get_ref<std::string&>().empty()) slot = nullptr;
  }
  template <typename Value>
  void Required(const char* key, Value& value) {
    (*this)(key, value);
  }
  void Derived(const char* key, Json value) { object_[key] = std::move(value); }

 private:
  static Json Write(std::string& text) { return text; }

  static Json Write(std::pair<std::string, std::string>& pair) { return pair; }

  // JSON has no number for NaN or infinity, so those are the strings "nan", "inf" and "-inf".
  static Json Write(double& number) {
    return std::isfinite(number) ? Json(number) : Json(absl::StrCat(number));
  }

  template <typename Value>
  static Json Write(std::optional<Value>& value) {
    return value ? Write(*value) : Json();
  }

  template <typename Value>
  static Json Write(std::vector<Value>& values) {
    Json array = Json::array();
    for (Value& value : values) array.push_back(Write(value));
    return array;
  }

  template <typename Value>
  static Json Write(std::map<std::string, Value>& table) {
    Json object = Json::object();
    for (auto& [name, value] : table) object[name] = Write(value);
    return object;
  }

  Json object_ = Json::object();
};

// Reads the value at one place of the file. Throws std::invalid_argument.
class JsonReader {
  using Json = nlohmann::json;
  // Far above any real count, and low enough that sums of counts cannot overflow.
  static constexpr uint64_t kMaxCount = uint64_t{1} << 40;

 public:
  JsonReader(const Json& in, std::string path) : in_(in), path_(std::move(path)) {}

  template <typename Value>
  void Read(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      const auto names = NamesOf(value);
      const auto name = std::find(names.begin(), names.end(), Text());
      Expect(name != names.end(), "a name that this delcheck knows");
      value = static_cast<Value>(name - names.begin());
    } else if constexpr (std::is_integral_v<Value>) {
      const uint64_t most =
          std::is_same_v<Value, int64_t> ? kMaxCount : std::numeric_limits<Value>::max();
      Expect(in_.is_number_unsigned() && in_.get<uint64_t>() <= most, "a count or an index");
      value = in_.get<Value>();
    } else {
      Expect(in_.is_object(), "an object");
      Fields(value, *this);
    }
  }

  template <typename Value>
  void operator()(const char* key, Value& value) {
    if (const auto found = in_.find(key); found != in_.end() && !found->is_null()) {
      Member(key, *found).Read(value);
    }
  }
  template <typename Value>
  void Required(const char* key, Value& value) {
    static const Json kAbsent;
    Member(key, in_.contains(key) ? in_[key] : kAbsent).Read(value);
  }
  void Derived(const char* /*key*/, const Json& /*value*/) {}

 private:
  JsonReader Member(const std::string& key, const Json& value) const {
    return {value, absl::StrCat(path_, path_.empty() ? "" : ".", key)};
  }

  void Expect(bool holds, const char* what) const {
    if (!holds) throw std::invalid_argument(absl::StrCat("'", path_, "' should be ", what));
  }

  std::string Text() const {
    Expect(in_.is_string(), "text");
    return in_.get<std::string>();
  }

  void Read(std::string& text) { text = Text(); }

  void Read(bool& flag) {
    Expect(in_.is_boolean(), "true or false");
    flag = in_.get<bool>();
  }

  void Read(double& number) {
    if (in_.is_number()) {
      number = in_.get<double>();
    } else {
      Expect(in_.is_string() && absl::SimpleAtod(Text(), &number), "a number");
    }
  }

  void Read(std::pair<std::string, std::string>& pair) {
    std::vector<std::string> texts;
    Read(texts);
    Expect(texts.size() == 2, "a key and a value");
    pair = {texts[0], texts[1]};
  }

  template <typename Value>
  void Read(std::optional<Value>& value) {
    value = Value();
    Read(*value);
  }

  template <typename Value>
  void Read(std::vector<Value>& values) {
    Expect(in_.is_array(), "a list");
    values.resize(in_.size(), Value{});
    for (size_t i = 0; i < values.size(); ++i) {
      JsonReader(in_[i], absl::StrCat(path_, "[", i, "]")).Read(values[i]);
    }
  }

  template <typename Value>
  void Read(std::map<std::string, Value>& table) {
    Expect(in_.is_object(), "an object");
    for (const auto& item : in_.items()) Member(item.key(), item.value()).Read(table[item.key()]);
  }

  const Json& in_;
  std::string path_;
};

}  // namespace delcheck
