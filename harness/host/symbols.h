// The names of functions, as a programmer wrote them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace delcheck {

// A name that is not mangled stays as it is.
std::string Demangled(const std::string& symbol);

// The functions and data that the library expects from others.
std::vector<std::string> ImportsOf(const std::string& path);

struct Needs {
  std::vector<std::string> libraries;
  std::vector<std::string> folders;  // In which it asks that they be looked for.
};

// As the file says it.
Needs NeedsOf(const std::string& path);

// Whether the library itself defines any of these for others.
bool Exports(const std::string& path, const std::vector<std::string>& names);

// For each address, counted as in the ELF file, the demangled function that holds it. Absent where
// the file does not say, or cannot be read.
std::map<uint64_t, std::string> FunctionsAt(const std::string& path,
                                            const std::vector<uint64_t>& addresses);

}  // namespace delcheck
