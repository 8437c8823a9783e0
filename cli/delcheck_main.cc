#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <iterator>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/signals.h"
#include "harness/cases/secrets.h"
#include "harness/execute/board/relay.h"
#include "harness/host/serve.h"
#include "workflows/out_folder.h"
#include "workflows/provenance.h"

namespace delcheck::cli {
namespace {

std::vector<Subcommand> AllCommands() {
  std::vector<Subcommand> all;
  for (const auto some : {CheckingCommands, SurveyCommands, OfflineCommands})
    absl::c_copy(some(), std::back_inserter(all));
  return all;
}

std::string Usage() {
  std::string text =
      "delcheck checks TensorFlow Lite / LiteRT delegates.\n\n"
      "Usage: delcheck COMMAND [ARGUMENTS], as in: delcheck run libmy_delegate.so\n\n";
  for (const Subcommand& info : AllCommands()) {
    absl::StrAppendFormat(&text, "  %-10s %s\n", info.name, info.summary);
  }
  return text +
         "\nEach command takes --help.\n"
         "Exit status: 0 if no error was found, 1 if one was, 2 if the job could not be done.\n";
}

// Positional ones come in the order that they are typed.
std::vector<Flag> FlagsOf(const Subcommand& command) {
  std::vector<Flag> flags = command.own;
  for (const std::string& name : command.settings) {
    flags.push_back(absl::c_find_if(AllSettings(), [&](const Setting& each) {
                      return each.flag.name == name;
                    })->flag);
  }
  for (const Setting& setting : AllSettings()) {
    if ((setting.group & command.groups) != 0) flags.push_back(setting.flag);
  }
  return flags;
}

// What the machine and the environment suggest.
RunConfig Defaults() {
  RunConfig config;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
    config.jobs = std::min(CPU_COUNT(&cores), kMaxJobs);
  const char* python = std::getenv("DELCHECK_LITERT_PYTHON");
  if (python != nullptr && *python != '\0') config.python = python;
  return config;
}

Verdict Print(const std::string& text) {
  std::cout << text;
  return Verdict::kNoError;
}

absl::StatusOr<Verdict> Dispatch(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return InvalidInput("name a command; see `delcheck --help`");
  const std::string& name = arguments.front();
  if (name == "help" && arguments.size() == 2 && arguments.back() != name)
    return Dispatch({arguments.back(), "--help"});
  if (name == "--help" || name == "-h" || name == "help") return Print(Usage());
  if (name == "--version") return Print(absl::StrCat("delcheck ", DelcheckVersion(), "\n"));

  const std::vector<Subcommand> all = AllCommands();
  const auto command =
      absl::c_find_if(all, [&name](const Subcommand& each) { return name == each.name; });
  if (command == all.end()) {
    return InvalidInput("there is no command '", name, "'; see `delcheck --help`");
  }
  std::vector<Flag> every_flag;
  for (const Subcommand& each : all) absl::c_copy(FlagsOf(each), std::back_inserter(every_flag));
  const CommandLine line = ParseCommandLine(name, command->summary, FlagsOf(*command), every_flag,
                                            {arguments.begin() + 1, arguments.end()});
  if (line.help) return Print(*line.help);

  absl::StatusOr<RunConfig> config =
      line.error.ok() ? ParseSettings(line.arguments, Defaults()) : line.error;
  const Invocation call{config.value_or(RunConfig()), line.arguments};
  absl::StatusOr<Verdict> verdict = config.ok() ? command->run(call) : config.status();
  if (!verdict.ok() && absl::c_any_of(CheckingCommands(),
                                      [&](const Subcommand& each) { return name == each.name; })) {
    std::vector<std::string> inputs;
    for (const char* flag :
         {"REPORT", "--against", "--rerun-failed", "REPRODUCER", "MODEL", "--cases"})
      call.Read(flag, inputs).IgnoreError();
    RetirePassIn(call.Value("--out", RunConfig().out_dir), std::move(inputs));
  }
  return verdict;
}

absl::StatusOr<Verdict> DispatchAndCatch(const std::vector<std::string>& arguments) {
  try {
    return Dispatch(arguments);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

// A reader that has seen enough, as `head` has, is no error. A full disk is.
bool OutputWasLost() {
  struct stat output{};
  return !std::cout.flush() && fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode) &&
         !S_ISSOCK(output.st_mode);
}

int Main(const std::vector<std::string>& arguments) {
  HandleSignals();
  absl::StatusOr<Verdict> verdict = DispatchAndCatch(arguments);
  if (verdict.ok() && OutputWasLost()) {
    verdict = absl::DataLossError("cannot write to standard output; is its disk full?");
  }
  if (verdict.ok()) return static_cast<int>(*verdict);
  // The message may quote an argument that could not be made sense of.
  const Secrets secrets(DelegateOptions{{"line", absl::StrJoin(arguments, " ")}});
  std::cerr << "delcheck: " << Printable(secrets.Mask(std::string(verdict.status().message())))
            << "\n";
  return kCouldNotDoTheJob;
}

}  // namespace
}  // namespace delcheck::cli

int main(int argc, char** argv) {
  delcheck::RunAsWorkerIfAsked(argc, argv);
  delcheck::RunAsRelayIfAsked(argc, argv);
  return delcheck::cli::Main({argv + 1, argv + argc});
}
