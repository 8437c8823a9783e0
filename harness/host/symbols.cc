#include "harness/host/symbols.h"

#include <cxxabi.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

using FileHeader = ElfW(Ehdr);
using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);

// All of TensorFlow has under a million.
constexpr size_t kMostRecords = 1 << 23;

// Empty unless the file holds them all.
template <typename Record>
std::vector<Record> ReadRecords(std::ifstream& file, uint64_t offset, size_t count) {
  if (count > kMostRecords) return {};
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
  std::ifstream file(path, std::ios::binary);
  const std::vector<Section> sections = ReadSections(file);
  for (const Section& table : sections) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections.size()) continue;
    for (const Symbol& symbol :
         ReadRecords<Symbol>(file, table.sh_offset, table.sh_size / sizeof(Symbol))) {
      if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) continue;
      file.seekg(static_cast<std::streamoff>(sections[table.sh_link].sh_offset + symbol.st_name));
      std::getline(file, names.emplace_back(), '\0');
    }
  }
  return names;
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
