#include "workflows/show.h"

#include <filesystem>
#include <limits>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/secrets.h"
#include "harness/report/case_text.h"
#include "nlohmann/json.hpp"
#include "workflows/reproduce_script.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> FindingText(const fs::path& file) {
  if (std::error_code ignored; !fs::exists(file, ignored)) return "";
  DELCHECK_ASSIGN_OR_RETURN(const Bytes contents, ReadFile(file, 16 << 20));
  try {
    const nlohmann::json in = nlohmann::json::parse(contents);
    std::string text;
    const auto add = [&text](const char* name, const std::string& value) {
      if (!value.empty()) absl::StrAppend(&text, name, ": ", Printable(value), "\n");
    };
    const nlohmann::json& delegate = in.at("delegate");
    std::string flags = delegate.at("name");
    for (const auto& [key, value] : delegate.at("options").get<DelegateOptions>())
      absl::StrAppend(&flags, " --option ", ShellWord(absl::StrCat(key, "=", value)));
    std::string arithmetic = in.at("precision");
    for (const std::string& spec : in.at("allow").get<std::vector<std::string>>())
      absl::StrAppend(&arithmetic, ", allowing ", spec);
    add("Rule", in.at("rule"));
    add("Found", in.at("message"));
    add("Delegate", flags);
    add("SHA-256", delegate.at("sha256"));
    add("Arithmetic", arithmetic);
    add("delcheck", in.at("version"));
    return text;
  } catch (const nlohmann::json::exception& error) {
    return InvalidInput(file.string(), ": ", Printable(error.what(), 200));
  }
}

}  // namespace

absl::StatusOr<std::string> ShowReproducer(const std::string& path, bool in_full) {
  constexpr size_t kUsualValues = 64;
  std::error_code ignored;
  fs::path folder = path;
  if (fs::is_regular_file(folder, ignored)) folder = fs::absolute(folder, ignored).parent_path();
  DELCHECK_ASSIGN_OR_RETURN(Case test_case, LoadCase(folder));
  for (DelegateSpec& neighbour : test_case.neighbours)
    Secrets(neighbour.options).Mask(neighbour.options);
  DELCHECK_ASSIGN_OR_RETURN(const std::string finding, FindingText(folder / kFindingFile));
  return finding + CaseText(test_case, in_full ? std::numeric_limits<size_t>::max() : kUsualValues);
}

}  // namespace delcheck
