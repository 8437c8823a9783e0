#include "harness/host/symbols.h"

#include <cxxabi.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

using FileHeader = ElfW(Ehdr);
using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);

// More than any table of TensorFlow's.
constexpr size_t kMostTableBytes = 1 << 28;

// Empty unless the file holds them all.
template <typename Record>
std::vector<Record> ReadRecords(std::ifstream& file, uint64_t offset, size_t count) {
  if (count > kMostTableBytes / sizeof(Record)) return {};
  std::vector<Record> records(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(records.data()),
            static_cast<std::streamsize>(count * sizeof(Record)));
  return file ? records : std::vector<Record>();
}

std::vector<Section> ReadSections(std::ifstream& file) {
  const std::vector<FileHeader> header = ReadRecords<FileHeader>(file, 0, 1);
  if (header.empty() || std::memcmp(header.front().e_ident, ELFMAG, SELFMAG) != 0) return {};
  return ReadRecords<Section>(file, header.front().e_shoff, header.front().e_shnum);
}

template <typename Visit>
void VisitDynamicSymbols(const std::string& path, Visit visit) {
  // Opening a pipe would wait for ever.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
  std::ifstream file(path, std::ios::binary);
  const std::vector<Section> sections = ReadSections(file);
  for (const Section& table : sections) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections.size()) continue;
    const Section& strings = sections[table.sh_link];
    std::vector<char> names = ReadRecords<char>(file, strings.sh_offset, strings.sh_size);
    names.push_back('\0');
    for (const Symbol& symbol :
         ReadRecords<Symbol>(file, table.sh_offset, table.sh_size / sizeof(Symbol))) {
      if (symbol.st_name < names.size()) visit(symbol, &names[symbol.st_name]);
    }
  }
}

// A stripped library still has the symbols that it exports.
const Section* SymbolSection(const std::vector<Section>& sections) {
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const Section& section : sections) {
      if (section.sh_type == type && section.sh_link < sections.size()) return &section;
    }
  }
  return nullptr;
}

}  // namespace

std::string Demangled(const std::string& symbol) {
  if (symbol.rfind("_Z", 0) != 0) return symbol;  // The C name `f` would come out as "float".
  const MallocPtr<char> plain(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return plain != nullptr ? plain.get() : symbol;
}

std::vector<std::string> ImportsOf(const std::string& path) {
  std::vector<std::string> names;
  VisitDynamicSymbols(path, [&names](const Symbol& symbol, const char* name) {
    if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL)
      names.emplace_back(name);
  });
  return names;
}

bool Exports(const std::string& path, const std::vector<std::string>& names) {
  bool found = false;
  VisitDynamicSymbols(path, [&](const Symbol& symbol, const char* name) {
    found |= symbol.st_shndx != SHN_UNDEF && std::count(names.begin(), names.end(), name) > 0;
  });
  return found;
}

std::vector<std::string> FunctionsAt(const std::string& path,
                                     const std::vector<uint64_t>& addresses) {
  std::vector<std::string> names(addresses.size());
  std::ifstream file(path, std::ios::binary);
  const std::vector<Section> sections = ReadSections(file);
  const Section* table = SymbolSection(sections);
  if (table == nullptr) return names;

  const auto symbols = ReadRecords<Symbol>(file, table->sh_offset, table->sh_size / sizeof(Symbol));
  for (size_t i = 0; i < addresses.size(); ++i) {
    const auto holder = std::find_if(symbols.begin(), symbols.end(), [&](const Symbol& symbol) {
      return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
             addresses[i] - symbol.st_value < symbol.st_size;
    });
    if (holder == symbols.end()) continue;
    file.seekg(static_cast<std::streamoff>(sections[table->sh_link].sh_offset + holder->st_name));
    std::getline(file, names[i], '\0');
    names[i] = Demangled(names[i]);
  }
  return names;
}

}  // namespace delcheck
