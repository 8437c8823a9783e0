// The FlexBuffers maps in which composites and custom operators keep their options.
#pragma once

#include <map>
#include <string>
#include <variant>

namespace delcheck {

class FlexMap {
 public:
  // A corrupt map is empty. Entries that are no single number or bool are left out.
  explicit FlexMap(const std::string& bytes);

  double Number(const std::string& key, double absent) const;

  static std::string Pack(const std::map<std::string, std::variant<int, float>>& entries);

 private:
  std::map<std::string, double> numbers_;
};

}  // namespace delcheck
