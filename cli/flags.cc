#include "cli/flags.h"

#include <algorithm>
#include <istream>
#include <iterator>
#include <sstream>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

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

// TOML as editors save it, with only the keys of the running command.
class ConfigReader : public CLI::ConfigTOML {
 public:
  ConfigReader(std::vector<std::string> own, std::vector<std::string> foreign)
      : own_(std::move(own)), foreign_(std::move(foreign)) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    const std::string text(std::istreambuf_iterator<char>(file), {});
    if (absl::StrContains(text, '\0')) throw CLI::ConfigError("--config: save the file as UTF-8");
    std::istringstream clean{std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"))};

    std::vector<CLI::ConfigItem> items;
    for (CLI::ConfigItem& item : CLI::ConfigTOML::from_config(clean)) {
      if (!item.parents.empty()) {
        throw CLI::ConfigError("--config: flags stand at the top, not under [" + item.parents[0] +
                               "]");
      }
      if (const auto name = FindName(own_, item.name)) {
        item.name = *name;
        items.push_back(std::move(item));
      } else if (Canonical(item.name) == "format") {
        CheckFormat(item);
      } else if (!FindName(foreign_, item.name)) {
        throw CLI::ConfigError("--config: there is no flag '" + item.name + "'");
      }
    }
    return items;
  }

 private:
  static void CheckFormat(const CLI::ConfigItem& item) {
    if (item.inputs != std::vector<std::string>{"1"}) {
      throw CLI::ConfigError("--config: this delcheck reads format 1 only");
    }
  }

  std::vector<std::string> own_;
  std::vector<std::string> foreign_;
};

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
  state_->app.add_option(name, target, help)->type_name(value)->capture_default_str()->take_last();
}

void Flags::Add(const char* name, const char* value, int& target, const char* help) {
  state_->app.add_option(name, target, help)->type_name(value)->take_last();
}

void Flags::Add(const char* name, const char* value, uint64_t& target, const char* help) {
  state_->app.add_option(name, target, help)->type_name(value)->capture_default_str()->take_last();
}

void Flags::Add(const char* name, const char* value, std::optional<double>& target,
                const char* help) {
  const auto store = [&target, name](double number) {
    if (!(number > 0)) throw CLI::ValidationError(name, "must be above 0");
    target = number;
  };
  state_->app.add_option_function<double>(name, store, help)->type_name(value)->take_last();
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
