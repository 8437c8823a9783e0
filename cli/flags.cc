#include "cli/flags.h"

#include <algorithm>

#include "CLI/CLI.hpp"
#include "absl/algorithm/container.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/invalid_input.h"
#include "cli/config_file.h"

namespace delcheck::cli {
namespace {

void Override(const Flag& flag, const std::vector<std::string>& typed,
              std::vector<std::string>& values) {
  const auto is_replaced = [&](const std::string& old) {
    const std::string key = old.substr(0, old.find('=') + 1);
    return flag.form != Flag::kPairs || absl::c_any_of(typed, [&](const std::string& pair) {
             return absl::StartsWith(pair, key);
           });
  };
  values.erase(std::remove_if(values.begin(), values.end(), is_replaced), values.end());
  values.insert(values.end(), typed.begin(), typed.end());
}

// Leaves each flag's values as they count: the last one, or each part of a list.
void Normalize(const Flag& flag, std::vector<std::string>& values) {
  if (flag.form == Flag::kOne || flag.form == Flag::kSwitch) values = {values.back()};
  if (flag.form != Flag::kList) return;
  values = absl::StrSplit(absl::StrJoin(values, ","), ',');
  for (std::string& value : values) absl::StripAsciiWhitespace(&value);
}

}  // namespace

CommandLine ParseCommandLine(const std::string& command, const std::string& summary,
                             const std::vector<Flag>& flags, const std::vector<Flag>& foreign,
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
  CommandLine line;
  absl::c_reverse(words);  // The order that CLI11 takes them in.
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return {{}, app.help()};
  } catch (const CLI::Error& error) {
    line.error = InvalidInput(error.what(), "; see `", app.get_name(), " --help`");
  }

  Arguments& arguments = line.arguments;
  if (const CLI::Option* config = app.get_option_no_throw("--config");
      config != nullptr && *config) {
    line.error.Update(ReadConfigFile(config->results().back(), flags, foreign, arguments));
  }
  for (const Flag& flag : flags) {
    const std::vector<std::string>& typed = app.get_option(flag.name)->results();
    if (!typed.empty()) Override(flag, typed, arguments[flag.name]);
    if (arguments.count(flag.name) > 0) Normalize(flag, arguments[flag.name]);
  }
  return line;
}

}  // namespace delcheck::cli
