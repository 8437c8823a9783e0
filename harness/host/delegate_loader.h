// From a delegate's name to live instances of it.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "harness/host/accelerator.h"
#include "harness/host/delegate_library.h"

namespace delcheck {

// The library behind a name: the plugin in `plugin_dir` for `example` and the fakes, and
// otherwise the name itself, as an absolute path.
std::string LibraryPath(const std::string& name, const std::string& plugin_dir);

bool IsBundledPlugin(const std::string& name);

class DelegateLoader {
 public:
  DelegateLoader(std::string plugin_dir, AcceleratorSettings accelerator)
      : plugin_dir_(std::move(plugin_dir)), accelerator_(std::move(accelerator)) {}

  // Names a delegate that is linked into this program.
  void Register(const std::string& name, DelegateFactory factory);

  // Opens each library once. `case_folder` replaces "{tmp}" in the options.
  absl::StatusOr<DelegatePtr> Create(const DelegateSpec& spec, const std::string& case_folder);

  // Plays a case with `subject` as the delegate under test.
  Observation Play(const Case& test_case, DelegateSpec subject, const std::string& case_folder,
                   double leak_seconds);

 private:
  absl::StatusOr<DelegatePtr> OpenAndCreate(const DelegateSpec& spec,
                                            const std::string& case_folder);

  std::string plugin_dir_;
  AcceleratorSettings accelerator_;
  std::map<std::string, DelegateFactory> factories_;
};

// An option's value, with the folder in place of "{tmp}".
std::string WithCaseFolder(const std::string& value, const std::string& case_folder);

// Whether any option holds "{tmp}".
bool WantsCaseFolder(const DelegateSpec& spec);

}  // namespace delcheck
