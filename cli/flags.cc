#include "cli/flags.h"

#include <utility>

#include "CLI/CLI.hpp"
#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "cli/config_file.h"

namespace delcheck::cli {
namespace {

// Leaves each flag's values as they count: the last one, or each part of a list.
void Normalize(const Flag& flag, std::vector<std::string>& values) {
  if (flag.form == Flag::kOne || flag.form == Flag::kSwitch) values = {values.back()};
  if (flag.form != Flag::kList) return;
  values = absl::StrSplit(absl::StrJoin(values, ","), ',');
  for (std::string& value : values) absl::StripAsciiWhitespace(&value);
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(const std::string& command, const std::string& summary,
                                             const std::vector<Flag>& flags,
                                             const std::vector<Flag>& foreign,
                                             std::vector<std::string> words) {
  CLI::App app(summary, "delcheck " + command);
  app.get_formatter()->column_width(34);
  for (const Flag& flag : flags) {
    CLI::Option* option =
        app.add_option(flag.name, CLI::callback_t(), flag.help)->type_name(flag.value);
    if (flag.form == Flag::kSwitch) option->expected(0);
    if (!option->get_positional()) {
      option->take_all();
    } else if (flag.form == Flag::kMany) {
      option->expected(-1)->allow_extra_args()->take_all();
    } else if (option->get_name() != "DELEGATE") {  // Flags can name that one too.
      option->required();
    }
  }
  absl::c_reverse(words);  // The order that CLI11 takes them in.
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return CommandLine{{}, app.help()};
  } catch (const CLI::Error& error) {
    return InvalidInput(error.what(), "; see `", app.get_name(), " --help`");
  }

  Arguments arguments;
  if (const CLI::Option* config = app.get_option_no_throw("--config");
      config != nullptr && *config) {
    DELCHECK_ASSIGN_OR_RETURN(arguments, ReadConfigFile(config->results().back(), flags, foreign));
  }
  for (const Flag& flag : flags) {
    const std::vector<std::string>& typed = app.get_option(flag.name)->results();
    if (!typed.empty()) arguments[flag.name] = typed;
    if (arguments.count(flag.name) > 0) Normalize(flag, arguments[flag.name]);
  }
  return CommandLine{std::move(arguments)};
}

}  // namespace delcheck::cli
