#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <iostream>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "harness/findings/text.h"
#include "harness/worker/serve.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::cli {
namespace {

struct CommandInfo {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

constexpr CommandInfo kCommands[] = {
    {"run", "Check a delegate with the conformance suites", MakeRunCommand},
    {"model", "Show how a model is partitioned, and find the nodes that compute wrongly",
     MakeModelCommand},
    {"fuzz", "Check a delegate with random graphs until the time is up", MakeFuzzCommand},
    {"replay", "Run a reproducer, or one case by its id", MakeReplayCommand},
    {"exec", "Run a model once and save its outputs", MakeExecCommand},
    {"ops", "Show which operators and types a delegate claims, and their limits", MakeOpsCommand},
    {"calibrate", "Find the precision and allowances that fit a delegate", MakeCalibrateCommand},
    {"export", "Save cases as reproducer folders", MakeExportCommand},
    {"compile", "Pass the cases through a vendor's compiler, for a board", MakeCompileCommand},
    {"report", "Merge the reports of shards, or compare two runs", MakeReportCommand},
    {"list", "List cases, rules, operators or faults", MakeListCommand},
    {"explain", "Give a rule's contract, why it holds, and the usual fix", MakeExplainCommand},
    {"plan", "Lay out a model's tensors, or a table of buffers, in one arena", MakePlanCommand},
};

std::string Usage() {
  std::string text =
      "delcheck checks TensorFlow Lite / LiteRT delegates.\n\n"
      "Usage: delcheck COMMAND [ARGUMENTS], as in: delcheck run libmy_delegate.so\n\n";
  for (const CommandInfo& info : kCommands) {
    absl::StrAppendFormat(&text, "  %-10s %s\n", info.name, info.summary);
  }
  return text +
         "\nEach command takes --help.\n"
         "Exit status: 0 if no error was found, 1 if one was, 2 if the job could not be done.\n";
}

std::vector<std::string> EveryFlagName() {
  std::vector<std::string> names;
  for (const CommandInfo& info : kCommands) {
    Flags flags(info.name, info.summary);
    const std::unique_ptr<Command> command = info.make();
    command->Declare(flags);
    for (std::string& name : flags.Names()) names.push_back(std::move(name));
  }
  return names;
}

Verdict Print(const std::string& text) {
  std::cout << text;
  return Verdict::kNoError;
}

absl::StatusOr<Verdict> Dispatch(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return absl::InvalidArgumentError("name a command; see `delcheck --help`");
  const std::string& name = arguments.front();
  if (name == "help" && arguments.size() == 2 && arguments.back() != name)
    return Dispatch({arguments.back(), "--help"});
  if (name == "--help" || name == "-h" || name == "help") return Print(Usage());
  if (name == "--version") return Print("delcheck " DELCHECK_VERSION "\n");

  const auto* info = std::find_if(std::begin(kCommands), std::end(kCommands),
                                  [&name](const CommandInfo& each) { return name == each.name; });
  if (info == std::end(kCommands)) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no command '", name, "'; see `delcheck --help`"));
  }
  const std::unique_ptr<Command> command = info->make();
  Flags flags(info->name, info->summary);
  command->Declare(flags);
  DELCHECK_ASSIGN_OR_RETURN(const auto help,
                            flags.Parse({arguments.begin() + 1, arguments.end()}, EveryFlagName()));
  if (help) return Print(*help);
  if (command->WindsDown()) WindDownOnInterrupt();
  return command->Run();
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
  std::cerr << "delcheck: " << Printable(std::string(verdict.status().message())) << "\n";
  return kCouldNotDoTheJob;
}

}  // namespace
}  // namespace delcheck::cli

int main(int argc, char** argv) {
  delcheck::RunAsWorkerIfAsked(argc, argv);
  return delcheck::cli::Main({argv + 1, argv + argc});
}
