#include "harness/host/symbols.h"

#include <cxxabi.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/str_split.h"
#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

using FileHeader = ElfW(Ehdr);
using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);

// Empty unless the file holds them all.
template <typename Record>
std::vector<Record> ReadRecords(std::ifstream& file, uint64_t offset, size_t count) {
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  if (size < 0 || offset > size || count > (size - offset) / sizeof(Record)) return {};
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

// A library's dynamic symbols. Their names may take up a hundred megabytes, so few are read.
class DynamicSymbols {
 public:
  explicit DynamicSymbols(const std::string& path) {
    // Opening a pipe would wait for ever.
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
    file_.open(path, std::ios::binary);
    const std::vector<Section> sections = ReadSections(file_);
    for (const Section& section : sections) {
      if (section.sh_type == SHT_GNU_HASH) hashes_ = section;
      if (section.sh_type != SHT_DYNSYM || section.sh_link >= sections.size()) continue;
      table_ = section;
      names_ = sections[section.sh_link].sh_offset;
    }
  }

  std::vector<Symbol> All() { return From(0, table_.sh_size / sizeof(Symbol)); }

  // Those in the name's bucket of the GNU hash table, or all if the library has none.
  std::vector<Symbol> MayBeCalled(const std::string& name) {
    // The counts of buckets, of symbols that are in none, and of words in the Bloom filter.
    const auto counts = ReadRecords<uint32_t>(file_, hashes_.sh_offset, 4);
    if (hashes_.sh_size == 0 || counts.empty() || counts[0] == 0) return All();
    uint32_t hash = 5381;
    for (const unsigned char letter : name) hash = hash * 33 + letter;
    const uint64_t buckets = hashes_.sh_offset + 16 + counts[2] * sizeof(ElfW(Addr));
    const auto word = [&](uint64_t index) {
      const auto words = ReadRecords<uint32_t>(file_, buckets + 4 * index, 1);
      return words.empty() ? 1 : words.front();
    };
    const uint64_t first = word(hash % counts[0]);
    if (first == 0 || first < counts[1]) return {};
    // The lowest bit marks a chain's last entry.
    size_t count = 1;
    while (word(counts[0] + first - counts[1] + count - 1) % 2 == 0) ++count;
    return From(first, count);
  }

  std::string NameOf(const Symbol& symbol) {
    std::string name;
    std::getline(file_.seekg(static_cast<std::streamoff>(names_ + symbol.st_name)), name, '\0');
    return name;
  }

 private:
  std::vector<Symbol> From(uint64_t first, size_t count) {
    return ReadRecords<Symbol>(file_, table_.sh_offset + first * sizeof(Symbol), count);
  }

  std::ifstream file_;
  Section table_{};
  Section hashes_{};
  uint64_t names_ = 0;
};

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
  DynamicSymbols symbols(path);
  for (const Symbol& symbol : symbols.All()) {
    if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL)
      names.push_back(symbols.NameOf(symbol));
  }
  return names;
}

Needs NeedsOf(const std::string& path) {
  Needs needs;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return needs;
  std::ifstream file(path, std::ios::binary);
  const std::vector<Section> sections = ReadSections(file);
  for (const Section& section : sections) {
    if (section.sh_type != SHT_DYNAMIC || section.sh_link >= sections.size()) continue;
    using Entry = ElfW(Dyn);
    for (const Entry& entry :
         ReadRecords<Entry>(file, section.sh_offset, section.sh_size / sizeof(Entry))) {
      if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH)
        continue;
      std::string text;
      file.seekg(
          static_cast<std::streamoff>(sections[section.sh_link].sh_offset + entry.d_un.d_val));
      std::getline(file, text, '\0');
      for (const absl::string_view each : absl::StrSplit(text, ':'))
        (entry.d_tag == DT_NEEDED ? needs.libraries : needs.folders).emplace_back(each);
    }
  }
  return needs;
}

bool Exports(const std::string& path, const std::vector<std::string>& names) {
  DynamicSymbols symbols(path);
  for (const std::string& name : names) {
    for (const Symbol& symbol : symbols.MayBeCalled(name)) {
      if (symbol.st_shndx != SHN_UNDEF && symbols.NameOf(symbol) == name) return true;
    }
  }
  return false;
}

std::map<uint64_t, std::string> FunctionsAt(const std::string& path,
                                            const std::vector<uint64_t>& addresses) {
  std::map<uint64_t, std::string> names;
  std::ifstream file(path, std::ios::binary);
  const std::vector<Section> sections = ReadSections(file);
  const Section* table = SymbolSection(sections);
  if (table == nullptr) return names;

  const auto symbols = ReadRecords<Symbol>(file, table->sh_offset, table->sh_size / sizeof(Symbol));
  for (const uint64_t address : addresses) {
    const auto holder = std::find_if(symbols.begin(), symbols.end(), [&](const Symbol& symbol) {
      return address - symbol.st_value < symbol.st_size &&
             ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
    });
    if (holder == symbols.end()) continue;
    file.seekg(static_cast<std::streamoff>(sections[table->sh_link].sh_offset + holder->st_name));
    std::string name;
    std::getline(file, name, '\0');
    names[address] = Demangled(name);
  }
  return names;
}

}  // namespace delcheck
