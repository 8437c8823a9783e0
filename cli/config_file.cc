#include "cli/config_file.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "toml++/toml.h"

namespace delcheck::cli {
namespace {

constexpr int64_t kMaxConfigBytes = 1 << 20;

// "Rerun_Failed" and "rerun-failed" are one key.
const Flag* FindFlag(const std::vector<Flag>& flags, const std::string& key) {
  const auto canonical = [](const std::string& name) {
    return absl::StrReplaceAll(name, {{"_", "-"}});
  };
  const auto found = absl::c_find_if(flags, [&](const Flag& flag) {
    return absl::EqualsIgnoreCase(canonical(flag.name), canonical("--" + key));
  });
  return found == flags.end() ? nullptr : &*found;
}

absl::Status Refusal(const toml::source_region& place, const std::string& message) {
  return InvalidInput("--config, line ", place.begin.line, ": ", message);
}

// As it would be typed after the flag.
absl::StatusOr<std::string> ValueText(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return absl::StrCat(number->get());
  if (const auto* number = value.as_floating_point()) return absl::StrCat(number->get());
  if (const auto* flag = value.as_boolean()) return std::string(flag->get() ? "true" : "false");
  return Refusal(
      value.source(),
      "a value is text, a number, true, false or a list of them, and stands in no [table]");
}

absl::Status ReadKey(const std::string& key, const toml::node& value, const std::vector<Flag>& own,
                     const std::vector<Flag>& foreign, Arguments& arguments) {
  std::vector<std::string> texts;
  const toml::array* list = value.as_array();
  for (size_t i = 0; i < (list == nullptr ? 1 : list->size()); ++i) {
    DELCHECK_ASSIGN_OR_RETURN(texts.emplace_back(),
                              ValueText(list == nullptr ? value : (*list)[i]));
  }
  // As a number it is the file's own format, and as a word that of `ops`.
  if (double version = 0; absl::EqualsIgnoreCase(key, "format") && texts.size() == 1 &&
                          absl::SimpleAtod(texts.front(), &version)) {
    if (version != 1) return Refusal(value.source(), "this delcheck reads format 1");
  } else if (const Flag* flag = FindFlag(own, key)) {
    if (!texts.empty()) arguments[flag->name] = texts;
  } else if (FindFlag(foreign, key) == nullptr) {
    return Refusal(value.source(), absl::StrCat("there is no flag '", key, "'"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadConfigFile(const std::string& path, const std::vector<Flag>& own,
                            const std::vector<Flag>& foreign, Arguments& arguments) {
  if (path.empty()) return InvalidInput("--config: must not be empty");
  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, ReadFile(path, kMaxConfigBytes));
  if (absl::c_linear_search(file, 0)) return InvalidInput("--config: save the file as UTF-8");
  try {
    const toml::table table = toml::parse(std::string(file.begin(), file.end()));
    absl::Status status;
    for (const auto& [key, value] : table)
      status.Update(ReadKey(std::string(key.str()), value, own, foreign, arguments));
    return status;
  } catch (const toml::parse_error& error) {
    return Refusal(error.source(), absl::StrCat(error.what(), " (a line of TOML in UTF-8 reads ",
                                                "name = \"value\", with the quotes)"));
  }
}

}  // namespace delcheck::cli
