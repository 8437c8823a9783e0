#include "interpreter_shim/model/flex_map.h"

#include <vector>

#include "flatbuffers/flexbuffers.h"

namespace delcheck {

FlexMap::FlexMap(const std::string& bytes) {
  const std::vector<uint8_t> buffer(bytes.begin(), bytes.end());
  if (!flexbuffers::VerifyBuffer(buffer.data(), buffer.size())) return;
  const flexbuffers::Map map = flexbuffers::GetRoot(buffer).AsMap();
  for (size_t i = 0; i < std::min(map.size(), map.Keys().size()); ++i) {
    const flexbuffers::Reference value = map.Values()[i];
    if (value.IsNumeric() || value.IsBool()) numbers_[map.Keys()[i].AsKey()] = value.AsDouble();
  }
}

double FlexMap::Number(const std::string& key, double absent) const {
  const auto found = numbers_.find(key);
  return found == numbers_.end() ? absent : found->second;
}

std::string FlexMap::Pack(const std::map<std::string, std::variant<int, float>>& entries) {
  flexbuffers::Builder builder;
  const size_t start = builder.StartMap();
  for (const auto& [key, value] : entries) {
    builder.Key(key);
    std::visit([&builder](auto number) { builder.Add(number); }, value);
  }
  builder.EndMap(start);
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

}  // namespace delcheck
