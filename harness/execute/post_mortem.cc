#include "harness/execute/post_mortem.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "harness/host/crash_record.h"
#include "harness/host/delegate_library.h"
#include "harness/host/symbols.h"

namespace delcheck {
namespace {

// For a dying process to write its stack trace.
constexpr double kGraceSeconds = 2;
constexpr double kShortGraceSeconds = 0.2;  // It may go on taking memory meanwhile.

template <size_t Size>
std::string TextOf(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

// A line of "function (library+0xaddress)" for each frame.
std::string StackTrace(const Activity& activity) {
  constexpr size_t kNameWidth = 200;  // Templates run to thousands of characters.
  const size_t count = std::min<size_t>(activity.frame_count, activity.frames.size());
  std::map<std::string, std::vector<uint64_t>> addresses_by_file;  // So that each is read once.
  for (size_t i = 0; i < count; ++i)
    addresses_by_file[TextOf(activity.frames[i].file)].push_back(activity.frames[i].address);
  std::map<std::string, std::map<uint64_t, std::string>> names;
  for (const auto& [file, addresses] : addresses_by_file)
    names[file] = FunctionsAt(file, addresses);

  std::string trace;
  for (size_t i = 0; i < count; ++i) {
    const std::filesystem::path file = TextOf(activity.frames[i].file);
    const uint64_t address = activity.frames[i].address;
    const std::string& name = names[file][address];
    absl::StrAppendFormat(&trace, "%s (%s+%#x)\n", name.empty() ? "?" : Printable(name, kNameWidth),
                          file.filename().string(), address);
  }
  return trace;
}

Finding FromEnding(const Ending& ending) {
  if (!ending.signalled) {
    return {Rule::kExit, absl::StrCat("the process exited with status ", ending.code)};
  }
  const char* hint = ending.code == SIGKILL ? ", as happens when memory runs out" : "";
  return {Rule::kCrash, absl::StrCat("the process died of signal ", ending.code, " (",
                                     strsignal(ending.code), hint, ")")};
}

Finding CauseOfDeath(const Death& death, double seconds) {
  Finding finding = FromEnding(death.ending);
  const Activity& activity = death.activity;
  if (const std::optional<Rule> rule = ParseRule(TextOf(activity.rule))) {
    finding = {*rule, TextOf(activity.cause)};
  } else if (absl::IsDeadlineExceeded(death.silence)) {
    finding = {Rule::kHang, absl::StrFormat("there was no answer within %.3g s", seconds)};
  } else if (absl::IsResourceExhausted(death.silence)) {
    finding = {Rule::kCrash, std::string(death.silence.message())};
  } else if (!death.ended_by_itself) {
    finding = {Rule::kCrash, "a descriptor that belongs to the host was closed or written to"};
  }
  if (const std::string doing = TextOf(activity.doing); !doing.empty()) {
    absl::StrAppend(&finding.message, ", ", doing);
  }
  finding.detail = death.stack_trace;
  return finding;
}

// A sanitizer ends the process itself, after a report that says more than a stack trace does.
void AdoptSanitizerReport(const std::string& log, Finding& death) {
  const std::string mark = "\nSUMMARY: ";
  const size_t summary = log.rfind(mark);
  if (summary == std::string::npos) return;
  const size_t start = summary + mark.size();
  const std::string line = log.substr(start, log.find('\n', start) - start);
  const bool could_be_its_doing = death.rule == Rule::kExit || death.rule == Rule::kCrash;
  if (!could_be_its_doing || !absl::StrContains(line, "Sanitizer: ")) return;
  // That one follows a call of exit, which is the cause.
  if (absl::StrContains(line, " leaked in ")) return;
  const size_t error = log.rfind("ERROR: ", summary);
  death = {Rule::kCrash, absl::StrCat("the process was stopped by ", line)};
  death.detail = error == std::string::npos ? line : log.substr(error, summary - error);
}

}  // namespace

std::optional<Finding> FindSanitizerMessage(const std::string& log) {
  for (const char* mark :
       {": runtime error: ", "WARNING: ThreadSanitizer: ", "SUMMARY: AddressSanitizer: "}) {
    const size_t at = log.find(mark);
    if (at == std::string::npos) continue;
    const size_t start = log.rfind('\n', at) + 1;
    const std::string line = log.substr(start, log.find('\n', at) - start);
    // UndefinedBehaviorSanitizer starts with a place in the source, as a delegate's own log need
    // not.
    if (mark[0] == ':' && (at == 0 || !absl::ascii_isdigit(log[at - 1])) &&
        !absl::StartsWith(line, "<unknown>"))
      continue;
    Finding finding{Rule::kSanitizerReport, Printable(line)};
    finding.detail = log.substr(start);
    return finding;
  }
  return std::nullopt;
}

Death AwaitDeath(ChildProcess& process, absl::Status silence) {
  const bool too_large = absl::IsResourceExhausted(silence);
  if (absl::IsDeadlineExceeded(silence) || too_large) process.Signal(kStackTraceSignal);
  return {std::move(silence),
          process.AwaitEnd(too_large ? kShortGraceSeconds : kGraceSeconds),
          process.Finish(),
          process.activity(),
          StackTrace(process.activity()),
          process.TakeOutput()};
}

Observation PostMortem(const Death& death, double seconds) {
  Finding cause = CauseOfDeath(death, seconds);
  AdoptSanitizerReport(death.log, cause);
  const Activity& activity = death.activity;

  Observation observation;
  observation.worker_died = true;
  observation.log = death.log;
  observation.died_between_calls = activity.between_calls != 0;
  // The dynamic linker ends a process that calls a function which it cannot find.
  const std::optional<std::string> undefined = ExplainUndefinedSymbol(LastLines(death.log, 1));
  if (absl::IsResourceExhausted(death.silence) && observation.died_between_calls) {
    observation.gap = {GapCause::kNoMemory, cause.message};  // The reference kernels need some too.
  } else if (cause.rule == Rule::kHang && observation.died_between_calls) {
    observation.gap = {GapCause::kHostFailed, cause.message + "; raise --timeout"};
  } else if (const std::string excuse = TextOf(activity.excuse); !excuse.empty()) {
    observation.gap = {GapCause::kHostFailed, excuse};
  } else if (cause.rule == Rule::kExit && undefined) {
    observation.gap = {GapCause::kHostFailed, *undefined};
    return observation;
  } else {
    observation.findings.push_back(std::move(cause));
  }
  if (const std::optional<Rule> rule = ParseRule(TextOf(activity.earlier_rule))) {
    observation.findings.push_back({*rule, TextOf(activity.earlier_message)});
  }
  return observation;
}

}  // namespace delcheck
