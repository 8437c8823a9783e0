#include "harness/triage/reproducers.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/status_macros.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/case_json.h"
#include "harness/cases/reference_outputs.h"

namespace delcheck {

absl::StatusOr<std::string> SaveReproducer(Case test_case, const std::string& parent,
                                           const std::string& name) {
  if (test_case.recorded_outputs.empty()) {
    test_case.recorded_outputs = ReferenceOutputs(test_case).value_or(test_case.recorded_outputs);
  }
  // In somebody's own case, outputs that no step compares would leave it unjudged.
  for (size_t set = 0; set < test_case.recorded_outputs.size(); ++set) {
    const auto runs = [set](const Step& step) { return step.invokes() && step.input_set == set; };
    if (test_case.label.origin == Origin::kCaseFolder && absl::c_none_of(test_case.steps, runs))
      test_case.recorded_outputs[set].clear();
  }
  for (int number = 1;; ++number) {
    std::string numbered = number == 1 ? name : absl::StrCat(name, "-", number);
    const std::string folder = absl::StrCat(parent, "/", numbered);
    if (std::error_code ignored;
        !std::filesystem::exists(std::filesystem::symlink_status(folder, ignored))) {
      DELCHECK_RETURN_IF_ERROR(SaveCase(test_case, folder));
      return numbered;
    }
    const absl::StatusOr<Case> saved = LoadCase(folder);
    if (saved.ok() && Digest(*saved) == Digest(test_case)) return numbered;
  }
}

absl::Status SaveReproducerOf(ReportedFinding& reported, Case test_case,
                              const std::string& out_dir) {
  // The id holds the name of the user's file or folder.
  if (reported.holds_user_data == false)
    test_case.label.id = "synthetic/" + ForId(Digest(test_case));
  // One case may stand for findings of several rules.
  const std::string wanted =
      FolderNameFor(test_case.label.id + " " + Describe(reported.finding.rule).id);
  DELCHECK_ASSIGN_OR_RETURN(
      const std::string name,
      SaveReproducer(std::move(test_case), absl::StrCat(out_dir, "/", kReproducers), wanted));
  reported.reproducer = absl::StrCat(kReproducers, "/", name);
  return absl::OkStatus();
}

}  // namespace delcheck
