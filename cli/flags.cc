#include "cli/flags.h"

#include <algorithm>
#include <istream>
#include <iterator>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "toml++/toml.h"

namespace delcheck {
namespace {

// "Rerun_Failed" and "rerun-failed" are one key.
std::string Canonical(std::string key) {
  std::replace(key.begin(), key.end(), '_', '-');
  return absl::AsciiStrToLower(key);
}

std::optional<std::string> FindName(const std::vector<std::string>& names, const std::string& key) {
  for (const std::string& name : names) {
    if (Canonical(name) == Canonical(key)) return name;
  }
  return std::nullopt;
}

[[noreturn]] void RefuseConfig(const toml::source_region& place, const std::string& message) {
  throw CLI::ConfigError(absl::StrCat("--config, line ", place.begin.line, ": ", message));
}

toml::table ParseToml(const std::string& text) {
  if (absl::StrContains(text, '\0')) throw CLI::ConfigError("--config: save the file as UTF-8");
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    RefuseConfig(error.source(), absl::StrCat(error.what(), " (a line of TOML in UTF-8 reads ",
                                              "name = \"value\", with the quotes)"));
  }
}

// As it would be typed after the flag.
std::string ValueText(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return absl::StrCat(number->get());
  if (const auto* number = value.as_floating_point()) return absl::StrCat(number->get());
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  RefuseConfig(
      value.source(),
      "a value is text, a number, true, false or a list of them, and stands in no [table]");
}

std::vector<std::string> ValueTexts(const toml::node& value) {
  if (!value.is_array()) return {ValueText(value)};
  std::vector<std::string> texts;
  for (const toml::node& element : *value.as_array()) texts.push_back(ValueText(element));
  return texts;
}

// Hands CLI11 the keys of the running command. Its own reader is not used, because it cuts a string
// short at a '#' and misreads a list that holds a comment.
class ConfigReader : public CLI::ConfigTOML {
 public:
  ConfigReader(std::vector<std::string> own, std::vector<std::string> foreign)
      : own_(std::move(own)), foreign_(std::move(foreign)) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    const toml::table table = ParseToml(std::string(std::istreambuf_iterator<char>(file), {}));
    std::vector<CLI::ConfigItem> items;
    for (const auto& [name, value] : table) {
      const std::string key(name.str());
      const std::vector<std::string> texts = ValueTexts(value);
      if (Canonical(key) == "format") {
        if (texts != std::vector<std::string>{"1"})
          RefuseConfig(value.source(), "this delcheck reads format 1");
      } else if (const auto flag = FindName(own_, key)) {
        if (!texts.empty()) items.push_back({{}, *flag, texts});
      } else if (!FindName(foreign_, key)) {
        RefuseConfig(value.source(), absl::StrCat("there is no flag '", key, "'"));
      }
    }
    return items;
  }

 private:
  std::vector<std::string> own_;
  std::vector<std::string> foreign_;
};

// CLI11 would take 010 for eight, and wrap a negative seed round.
template <typename Number>
CLI::Option* AddWholeNumber(CLI::App& app, const char* name, Number& target, const char* help) {
  const auto store = [&target, name](const std::string& text) {
    if (absl::SimpleAtoi(text, &target)) return;
    throw CLI::ValidationError(name,
                               absl::StrCat("'", text, "' is no whole number, or is out of range"));
  };
  return app.add_option_function<std::string>(name, store, help)->take_last();
}

}  // namespace

struct Flags::State {
  CLI::App app;
};

Flags::Flags(const std::string& command, const std::string& description)
    : state_(std::make_unique<State>()) {
  state_->app.name("delcheck " + command)->description(description);
  state_->app.get_formatter()->column_width(34);
}

Flags::~Flags() = default;

void Flags::Add(const char* name, const char* value, std::string& target, const char* help) {
  CLI::Option* option = state_->app.add_option(name, target, help);
  option->type_name(value)->capture_default_str()->take_last();
  // As from a shell variable that is not set. With --out, results would land in the root folder.
  if (!target.empty()) {
    option->check([](const std::string& text) { return text.empty() ? "must not be empty" : ""; });
  }
}

void Flags::Add(const char* name, const char* value, int& target, const char* help) {
  AddWholeNumber(state_->app, name, target, help)->type_name(value);
}

void Flags::Add(const char* name, const char* value, uint64_t& target, const char* help) {
  AddWholeNumber(state_->app, name, target, help)
      ->type_name(value)
      ->default_str(absl::StrCat(target));
}

void Flags::Add(const char* name, const char* value, std::optional<double>& target,
                const char* help) {
  const auto store = [&target, name](const std::string& text) {
    double number = 0;
    if (!absl::SimpleAtod(text, &number) || !(number > 0)) {
      throw CLI::ValidationError(name,
                                 "must be above 0, and a number with no unit, not '" + text + "'");
    }
    target = number;
  };
  state_->app.add_option_function<std::string>(name, store, help)->type_name(value)->take_last();
}

void Flags::Add(const char* name, const char* value, std::vector<std::string>& target,
                const char* help) {
  CLI::Option* option = state_->app.add_option(name, target, help)->type_name(value);
  // Otherwise it would swallow the positional arguments after it.
  if (!option->get_positional()) option->allow_extra_args(false);
}

void Flags::AddList(const char* name, const char* value, std::vector<std::string>& target,
                    const char* help) {
  Add(name, value, target, help);
  state_->app.get_option(name)->delimiter(',');
}

void Flags::AddSwitch(const char* name, bool& target, const char* help) {
  state_->app.add_flag(name, target, help);
}

void Flags::Require(const char* name) { state_->app.get_option(name)->required(); }

void Flags::AllowConfigFile() {
  state_->app.set_config("--config", "", "Any of the flags, in TOML")->type_name("FILE");
}

std::vector<std::string> Flags::Names() const {
  std::vector<std::string> names;
  for (const CLI::Option* option : std::as_const(state_->app).get_options()) {
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  }
  return names;
}

absl::StatusOr<std::optional<std::string>> Flags::Parse(std::vector<std::string> arguments,
                                                        const std::vector<std::string>& foreign) {
  CLI::App& app = state_->app;
  app.config_formatter(std::make_shared<ConfigReader>(Names(), foreign));
  std::reverse(arguments.begin(), arguments.end());  // The order that CLI11 takes them in.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::Error& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(error.what(), "; see `", app.get_name(), " --help`"));
  }
  return std::nullopt;
}

}  // namespace delcheck
