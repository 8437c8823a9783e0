#include "workflows/session.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/functional/bind_front.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/execute/compiled_case.h"
#include "harness/execute/masking.h"
#include "harness/execute/worker_executor.h"
#include "harness/host/delegate_loader.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/recorded_outputs.h"
#include "harness/triage/triage.h"
#include "suites/suite.h"
#include "workflows/reproduce_script.h"
#include "workflows/setting_values.h"
#include "workflows/settings.h"

namespace delcheck {
namespace {

// The files behind a command's words: its program, and any script or setting.
std::vector<std::string> FilesOf(std::vector<std::string> command) {
  const char* path = std::getenv("PATH");
  if (command.empty() || absl::StrContains(command.front(), '/') || path == nullptr) return command;
  for (const absl::string_view folder : absl::StrSplit(path, ':')) {
    const std::string program = absl::StrCat(folder, "/", command.front());
    if (access(program.c_str(), X_OK) != 0) continue;
    command.front() = program;
    break;
  }
  return command;
}

// Those that an option may name, such as firmware.
std::vector<std::string> OptionValues(const RunConfig& config, const Boards& boards) {
  std::vector<std::string> values;
  for (const DelegateSpec& spec : {config.delegate, config.partner.value_or(DelegateSpec())}) {
    for (const auto& [key, value] : spec.options) values.push_back(boards.NameOf(value));
  }
  return values;
}

std::vector<std::string> ModelFiles(const RunConfig& config) {
  std::vector<std::string> files;
  for (const ModelRequest& model : config.models) {
    files.push_back(model.path);
    absl::c_copy(model.input_files, std::back_inserter(files));
    if (!model.dataset.empty()) files.push_back(model.dataset);
  }
  return files;
}

CompilerOptions CompilerOf(const RunConfig& config) {
  if (!config.compile_cache.empty()) return {config.compile_command, config.compile_cache};
  // This cache stays here, so it can notice a compiler, script or setting that has changed.
  CompilerOptions options{config.compile_command, config.out_dir + "/compile-cache"};
  for (const std::string& word : FilesOf(options.command))
    options.cache_tag += word + FileDigest(word);
  return options;
}

// Some of our own cases are about steps that give no output, or may fail.
bool IsGenerated(const std::string& id) {
  const std::string suite = SuiteOf(id);
  return suite == "fuzz" || suite == "model" || suite == "load" ||
         absl::c_any_of(AllSuites(), [&](const Suite& each) { return suite == each.name; });
}

// The shell command that runs a reproducer under the same conditions.
std::string ReplayCommand(const std::string& folder, const RunConfig& config) {
  std::string command =
      absl::StrCat("delcheck replay ", ShellWord(folder), " ", ShellWord(config.delegate.name));
  for (const auto& [flag, value] : PrintSettings(config, kReplayed)) {
    absl::StrAppend(&command, " ", flag,
                    value.empty() ? "" : " " + Secrets(config).AskingShellWord(value));
  }
  return command +
         " --out delcheck-out/replay";  // Or it would replace the report that it comes from.
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Open(RunConfig config, FrontEnd front_end,
                                                       std::optional<HostInfo> host) {
  if (!host) {
    if (config.delegate.name.empty())
      return InvalidInput("name one delegate, such as a library's path or `example`");
    DELCHECK_ASSIGN_OR_RETURN(host, ChooseHost(config));
  }
  if (config.in_process) config.jobs = 1;
  if (front_end.replay_command && !config.devices.empty())
    return InvalidInput("--device needs the delcheck program");
  std::unique_ptr<Session> second;
  if (RunConfig other = config; !config.second_host.empty()) {
    other.host = std::exchange(other.second_host, "");
    DELCHECK_ASSIGN_OR_RETURN(second, Open(std::move(other)));
    // Now, and not after a long run.
    DELCHECK_RETURN_IF_ERROR(second->Start());
    second->checker().executor().Restart();
  }
  // A host that has no use for it should not have it in its replay commands.
  if (!host->needs_python) config.python = RunConfig().python;

  Baseline baseline;
  if (config.update_baseline) {
    DELCHECK_RETURN_IF_ERROR(
        CheckWritableFolder(std::filesystem::path(config.baseline).parent_path()));
  }
  if (!config.baseline.empty() &&
      (!config.update_baseline || std::filesystem::exists(config.baseline))) {
    DELCHECK_ASSIGN_OR_RETURN(baseline, ReadBaseline(config.baseline));
  }
  std::unique_ptr<Session> session(
      new Session(std::move(config), *std::move(host), std::move(front_end)));
  session->baseline = std::move(baseline);
  session->second_ = std::move(second);
  return session;
}

Session::Session(RunConfig given, HostInfo chosen, FrontEnd front_end)
    : config(std::move(given)),
      host(std::move(chosen)),
      inventory(clock,
                [this](const std::string& name, const std::string& digest) {
                  journal.AddContent(secrets_.Mask(name), digest);
                  if (secrets_.Mask(name) == name) provenance_.AddFile(name);
                }),
      front_end_(std::move(front_end)),
      device_(config.reset_command, clock, [this](const Case& test_case, const Observation& seen) {
        const Outcome outcome =
            (judge_ ? judge_(test_case, seen) : JudgeCase(test_case, seen, config.acceptance))
                .outcome;
        // A deep case passed by its cuts, which are not run here.
        return outcome == Outcome::kPassed || outcome == Outcome::kUnjudged;
      }) {
  if (!config.compile_command.empty()) compiler_.emplace(CompilerOf(config));
  std::vector<Checker> pool;
  for (std::unique_ptr<Executor>& executor : boards.OpenExecutors()) {
    executor = inventory.Watch(std::move(executor));
    if (compiler_) executor = WithCompiler(*compiler_, std::move(executor));
    executor = device_.Guard(Masking(secrets_, std::move(executor)));
    pool.emplace_back(*executors_.emplace_back(std::move(executor)), clock, config.acceptance,
                      &banner_);
  }
  noting_ = journal.Noting(executors_.front(), clock);
  checker_.emplace(*noting_, clock, config.acceptance, &banner_);
  const auto is_excused = [this](const std::string& id) { return baseline.Excuses(id); };
  // A compiler's cache is filled beforehand with single cases, and a baseline needs every crash.
  scheduler_.emplace(
      std::move(pool), clock, journal,
      Scheduler::Options{!compiler_, !config.update_baseline, front_end_.on_progress, is_excused});
}

absl::Status Session::Start() {
  const absl::StatusOr<Observation> started = executors_.front()->Start(clock.SecondsLeft());
  if (!started.ok() && clock.SecondsLeft() > 0) return started.status();
  if (!started.ok())
    return absl::DeadlineExceededError(BudgetSpent().why + " before the delegate had loaded");
  checker_->NoteHarmless(*started);
  needs_inspection |= started->needs_inspection;
  absl::c_copy(started->notes, std::back_inserter(notes_));
  // A board that was named must work.
  for (size_t i = 1; i < boards.size(); ++i)
    DELCHECK_RETURN_IF_ERROR(executors_[i]->Start(clock.SecondsLeft()).status());
  return absl::OkStatus();
}

absl::Status Session::ClaimOutFolder(std::vector<std::string> more_inputs) {
  for (const auto& paths : {config.case_folders, ModelFiles(config)})
    absl::c_copy(paths, std::back_inserter(more_inputs));
  DELCHECK_ASSIGN_OR_RETURN(out_, OutFolder::Claim(config.out_dir, std::move(more_inputs)));
  return out_->RetirePass();
}

absl::Status Session::MakeRoom(bool keeps_journal) {
  for (const auto& paths :
       {ModelFiles(config), FilesOf(config.compile_command), OptionValues(config, boards)}) {
    for (const std::string& path : paths) {
      if (secrets_.Mask(path) == path) inventory.Add(path, boards.DigestOf(path));
    }
  }
  if (const std::string hint = secrets_.Fingerprint(); !hint.empty())
    inventory.Add("a masked value", hint);
  if (!keeps_journal) return out_->MoveResultsAside();

  const std::string path = config.out_dir + "/journal.txt";
  std::vector<std::string> settings = Settings().Lines();
  settings.push_back(absl::StrCat("shard ", config.shard.index));
  if (boards.size() > 0) settings.emplace_back("--device");
  ContentDigests contents = inventory.contents();
  // Another build of it may judge otherwise.
  contents[WorkerProgram(config)] = FileDigest(WorkerProgram(config));
  bool resumes = config.resume;
  if (resumes) {
    DELCHECK_ASSIGN_OR_RETURN(
        const auto stale,
        Journal::WhyStale(path, settings, contents, absl::bind_front(&Boards::DigestOf, &boards)));
    if (stale) notes_.push_back("every case ran again, because " + *stale);
    resumes = !stale;
  }
  DELCHECK_RETURN_IF_ERROR(out_->MoveResultsAside());
  if (!resumes) DELCHECK_RETURN_IF_ERROR(out_->MoveAside({"journal.txt"}));
  return journal.Open(path, settings, contents);
}

void Session::DoubtPass(const Case& test_case, const Observation& observation,
                        CaseResult& result) const {
  const std::string& id = test_case.label.id;
  const auto is_open_leak = [&](const Finding& finding) {
    return IsOf(finding.rule, kLeak) && baseline.Find(finding.rule, id) == nullptr;
  };
  if (absl::c_any_of(result.findings, is_open_leak)) {
    // As with all that a budget leaves out, it is named but not held against the run.
    result.outcome = config.budget_seconds ? Outcome::kUnjudged : Outcome::kNotRun;
    result.gap = {GapCause::kHostFailed, "there was no time to tell a leak from a cache", id};
  } else if (test_case.label.origin == Origin::kCaseFolder && !IsGenerated(id)) {
    if (const std::optional<size_t> set = UncomparedSet(test_case, observation)) {
      result.outcome = Outcome::kUnjudged;
      result.gap = {GapCause::kNoReference, "no step gave outputs to compare with those recorded",
                    absl::StrCat("set ", *set, " of ", id)};
    }
  }
}

CaseResult Session::CheckOne(const Case& test_case, Checker& checker, Patience patience) {
  const Observation observation = checker.Observe(test_case, patience);
  CaseResult result =
      judge_ ? judge_(test_case, observation) : checker.Conclude(test_case, observation, patience);
  baseline.Excuse(result);
  if (result.outcome == Outcome::kPassed && !judge_) DoubtPass(test_case, observation, result);
  // A case that is known to crash may this time have left the damage for a later one to meet.
  if (baseline.Find(Rule::kCrash, test_case.label.id) != nullptr) checker.executor().Restart();
  if (result.outcome == Outcome::kPassed && !test_case.involves_others())
    device_.OfferKnownGood(test_case);
  return result;
}

std::vector<CaseResult> Session::Check(std::vector<PlannedCase> plan) {
  std::vector<CaseResult> results =
      scheduler_->Run({std::move(plan)}, absl::bind_front(&Session::CheckOne, this));
  // The journal may be of a sitting that had another baseline.
  for (CaseResult& result : results) baseline.Excuse(result);
  return results;
}

void Session::Check(CaseStream& stream) {
  scheduler_->Run(stream, absl::bind_front(&Session::CheckOne, this));
}

absl::StatusOr<std::vector<CaseResult>> Session::Survey(std::vector<PlannedCase> plan) {
  DELCHECK_RETURN_IF_ERROR(Start());
  std::vector<CaseResult> results = Check(std::move(plan));
  if (interrupted) return absl::CancelledError(Interrupted().why);
  const auto has_run = [](const CaseResult& result) { return result.outcome != Outcome::kNotRun; };
  if (results.empty() || absl::c_any_of(results, has_run)) return results;
  return absl::FailedPreconditionError("no case could be run: " + results.front().gap->Text());
}

absl::StatusOr<Report> Session::Conclude(const std::vector<PlannedCase>& plan,
                                         const std::vector<CaseResult>& results, bool as_they_are) {
  for (size_t i = 1; i < executors_.size(); ++i) executors_[i]->Restart();
  // A reset needs every process off the device, and so does a second host.
  executors_.front()->AllowSpare(config.jobs > 1 && config.reset_command.empty() &&
                                 second_ == nullptr);

  DELCHECK_ASSIGN_OR_RETURN(
      Report report,
      Triage(plan, results, checker(), baseline,
             {config.out_dir, as_they_are, second_ == nullptr ? nullptr : &second_->checker()}));
  executors_.front()->AllowSpare(false);
  report.settings = Settings();
  for (ReportedFinding& reported : report.findings) {
    const std::string folder = absl::StrCat(config.out_dir, "/", reported.reproducer);
    reported.replay = front_end_.replay_command ? front_end_.replay_command(folder)
                                                : ReplayCommand(folder, config);
    DELCHECK_RETURN_IF_ERROR(AddScript(folder, config, reported, TakeProvenance(), clock));
  }
  return report;
}

absl::StatusOr<Report> Session::Publish(Report report) {
  report.partial = interrupted;
  report.seconds = clock.seconds();
  report.notes.insert(report.notes.begin(), notes_.begin(), notes_.end());
  absl::c_move(boards.Notes(), std::back_inserter(report.notes));
  report.contents = inventory.contents();
  report.provenance = TakeProvenance();
  // One that the run has changed is the delegate's log or cache.
  for (const std::string& path : OptionValues(config, boards)) {
    if (report.contents.count(path) > 0 && report.contents[path] != boards.DigestOf(path)) {
      report.contents.erase(path);
      report.provenance.sha256.erase(path);
    }
  }
  // A delegate that has no library is linked into the program.
  if (front_end_.replay_command)
    report.contents[WorkerProgram(config)] = FileDigest(WorkerProgram(config));
  for (ReportedGap& reported : report.gaps) reported.gap.why = secrets_.Mask(reported.gap.why);
  DELCHECK_RETURN_IF_ERROR(out_->WriteReport(report));
  return report;
}

Provenance Session::TakeProvenance() {
  const std::string& name = config.delegate.name;
  const std::string file = front_end_.replay_command ? WorkerProgram(config)
                           : config.board_worker.empty()
                               ? DelegateFile(name, config)
                               : LibraryPath(name, config.board_worker + "/lib/delcheck");
  return provenance_.Take(secrets_.Mask(file));
}

RunSettings Session::Settings() const {
  const Arithmetic& arithmetic = config.acceptance.arithmetic;
  RunSettings settings{config.delegate,
                       host.runtime,
                       PrecisionName(arithmetic.precision),
                       AllowSpecs(arithmetic),
                       config.only_models ? "" : LevelName(config.level),
                       config.seed,
                       PrintValue(config.ops),
                       /*selection=*/{},
                       config.shard.index,
                       config.shard.count,
                       config.warnings_are_errors};
  // Whatever else decides, and has no field of its own.
  const std::vector<std::string> named = settings.Lines();
  for (const auto& [flag, value] : PrintSettings(config, kDecides)) {
    std::string line = absl::StrCat(flag, value.empty() ? "" : " ", value);
    if (!absl::c_linear_search(named, line)) settings.selection.push_back(secrets_.Mask(line));
  }
  secrets_.Mask(settings.delegate.options);
  if (!config.ids.empty())
    settings.selection.push_back("the cases that failed, " +
                                 Digest(absl::StrJoin(config.ids, "\n")));
  return settings;
}

}  // namespace delcheck
