#include "harness/host/litert_api.h"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "harness/host/activity.h"

namespace delcheck::litert {
namespace {

struct Runtime {
  void* library = nullptr;
  std::optional<absl::StatusOr<std::string>> folder;
};

Runtime& TheRuntime() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

// Empty if there is none. Importing the package would take far longer, and so would the working
// directory be searched, which may be a stranger's.
std::string PackageFolder(const std::string& python) {
  constexpr char kScript[] =
      "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u, os;"
      "os.write(1, os.fsencode(u.find_spec('ai_edge_litert').submodule_search_locations[0]))";
  const std::string command =
      absl::StrCat("exec 2>/dev/null; exec ", ShellWord(python), " -c ", ShellWord(kScript));
  // NOLINTNEXTLINE(bugprone-command-processor): each word is quoted.
  FILE* const output = popen(command.c_str(), "re");
  if (output == nullptr) return "";
  std::array<char, 4096> text{};
  const size_t size = std::fread(text.data(), 1, text.size(), output);
  pclose(output);
  return {text.data(), size};
}

absl::StatusOr<std::string> Load(const std::string& python) {
  std::string folder = PackageFolder(python);
  if (folder.empty()) {
    return absl::NotFoundError(
        absl::StrCat(python, " has no ai-edge-litert; install that, or name another --python"));
  }
  // Global, for an accelerator that imports its functions.
  TheRuntime().library = dlopen((folder + "/libLiteRt.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (TheRuntime().library != nullptr) return folder;
  return absl::NotFoundError(absl::StrCat("the ai-edge-litert of ", python,
                                          " has no LiteRT 2 runtime that loads: ", dlerror()));
}

[[noreturn]] void Lacking() {
  const Runtime& runtime = TheRuntime();
  const std::string why =
      absl::StrCat("the accelerator needs more of LiteRT's runtime, and ",
                   runtime.library != nullptr ? "that of --python is too old"
                                              : runtime.folder->status().message());
  ExcuseDeath(why.c_str());
  std::_Exit(EXIT_FAILURE);
}

// One type stands in for the options, and for the list of opaque ones in them.
struct Options {
  int hardware = 0;
  std::map<std::string, void*> payloads;
};

struct Wrapper {
  void* delegate;
  void (*deleter)(void*);
};

template <typename Value>
Status Give(Value value, Value* to) {
  *to = value;
  return kOk;
}

void* StandIn(const std::string& name) {
  const auto address = [](auto lambda) { return reinterpret_cast<void*>(+lambda); };
  static const auto* const stand_ins = new std::map<std::string, void*>{
      {"LiteRtGetEnvironmentOptions", address([](Handle, Handle*) { return kNotFound; })},
      {"LiteRtGetEnvironmentOptionsValue", address([](Handle, int, void*) { return kNotFound; })},
      {"LiteRtCreateOptions", address([](Options** made) { return Give(new Options, made); })},
      {"LiteRtDestroyOptions", address([](Options* options) { delete options; })},
      {"LiteRtSetOptionsHardwareAccelerators",
       address([](Options* options, int set) { return Give(set, &options->hardware); })},
      {"LiteRtGetOptionsHardwareAccelerators",
       address([](Options* options, int* set) { return Give(options->hardware, set); })},
      {"LiteRtCreateOpaqueOptions",
       address([](const char* id, void* payload, void (*)(void*), Options** made) {
         return Give(new Options{0, {{id, payload}}}, made);
       })},
      {"LiteRtAddOpaqueOptions", address([](Options* options, Options* more) {
         options->payloads.merge(std::unique_ptr<Options>(more)->payloads);
         return kOk;
       })},
      {"LiteRtGetOpaqueOptions",
       address([](Options* options, Options** list) { return Give(options, list); })},
      {"LiteRtFindOpaqueOptionsData", address([](Options* list, const char* id, void** payload) {
         const auto found = list->payloads.find(id);
         return found == list->payloads.end() ? kNotFound : Give(found->second, payload);
       })},
      {"LiteRtWrapDelegate", address([](void* delegate, void (*deleter)(void*), Wrapper** made) {
         return Give(new Wrapper{delegate, deleter}, made);
       })},
      {"LiteRtUnwrapDelegate", address([](Wrapper* wrapper, void** delegate) {
         return Give(wrapper->delegate, delegate);
       })},
      {"LiteRtDestroyDelegateWrapper", address([](Wrapper* wrapper) {
         if (wrapper->deleter != nullptr) wrapper->deleter(wrapper->delegate);
         delete wrapper;
       })},
  };
  const auto found = stand_ins->find(name);
  return found == stand_ins->end() ? nullptr : found->second;
}

}  // namespace

absl::StatusOr<std::string> LoadRuntime(const std::string& python) {
  std::optional<absl::StatusOr<std::string>>& folder = TheRuntime().folder;
  if (!folder) folder = Load(python);
  return *folder;
}

void* Function(const char* name) {
  void* const library = TheRuntime().library;
  void* const function = library != nullptr ? dlsym(library, name) : StandIn(name);
  return function != nullptr ? function : reinterpret_cast<void*>(Lacking);
}

}  // namespace delcheck::litert
