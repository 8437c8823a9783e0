#include "harness/schedule/journal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <exception>
#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/boot_id.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/json_fields.h"
#include "base/json_text.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/result_json.h"

namespace delcheck {
namespace {

constexpr char kTitle[] = "delcheck journal ";
constexpr int kJournalFormat = 2;
// Its results were judged less strictly, and it does not say what they were of.
constexpr int kReleasedFormat = 1;

std::string Header(const std::vector<std::string>& settings) {
  std::string header = absl::StrCat(kTitle, kJournalFormat, "\n");
  for (const std::string& each : settings) {
    absl::StrAppend(&header, "setting ", absl::CEscape(each), "\n");
  }
  return header;
}

// What follows the verb in each whole line that starts with it.
std::vector<std::string> LinesOf(const std::string& text, const char* verb) {
  std::vector<std::string> lines;
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(text).substr(0, text.rfind('\n')), '\n')) {
    if (absl::ConsumePrefix(&line, verb)) absl::CUnescape(line, &lines.emplace_back());
  }
  return lines;
}

std::optional<std::string> ChangedContent(const std::string& text, Journal::Digests now,
                                          const Journal::DigestFunction& digest_of) {
  Journal::Digests unseen = now;
  for (const std::string& line : LinesOf(text, "content ")) {
    const std::pair<std::string, std::string> words = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    const auto& [digest, name] = words;
    // A library that was loaded later on is not loaded yet.
    if (now.count(name) == 0) now[name] = digest_of(name);
    if (now[name] != digest) return name + " has changed";
    unseen.erase(name);
  }
  return unseen.empty() ? std::nullopt : std::optional(unseen.begin()->first + " is new");
}

absl::StatusOr<std::string> TextOf(const std::string& path) {
  const absl::StatusOr<Bytes> file = ReadFile(path);
  if (absl::IsNotFound(file.status())) return "";
  if (!file.ok()) return file.status();
  return std::string(file->begin(), file->end());
}

std::optional<CaseResult> ParseCaseResult(const std::string& text) {
  try {
    CaseResult result;
    JsonReader(nlohmann::json::parse(text), "").Read(result);
    return result;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

class NotingExecutor : public ExecutorWrapper {
 public:
  NotingExecutor(std::shared_ptr<Executor> inner, Journal& journal, const Timekeeper& clock)
      : ExecutorWrapper(std::move(inner)), journal_(journal), clock_(clock) {}

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    const std::string& id = test_case.label.id;
    if (journal_.Blames(id)) {
      return NotObserved({GapCause::kAfterDeaths, "two earlier runs ended while it ran"});
    }
    journal_.Start(id, /*sync=*/clock_.MayBeSlow(test_case.label));
    Observation observation = inner().Run(test_case, deadline);
    journal_.End(id);
    return observation;
  }

 private:
  Journal& journal_;
  const Timekeeper& clock_;
};

// So that a new file's name is on the disk too.
void SyncFolderOf(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  fsync(Descriptor(open(folder.c_str(), O_RDONLY | O_CLOEXEC)).get());
}

}  // namespace

absl::StatusOr<std::optional<std::string>> Journal::WhyStale(
    const std::string& path, const std::vector<std::string>& settings, const Digests& contents,
    const DigestFunction& digest_of) {
  DELCHECK_ASSIGN_OR_RETURN(const std::string text, TextOf(path));
  const auto refusal = [&path](const std::string& why) {
    return InvalidInput("cannot resume from ", path, ": ", why);
  };
  if (text.empty()) return std::nullopt;
  if (absl::StartsWith(text, absl::StrCat(kTitle, kReleasedFormat, "\n")))
    return "the journal is of release 0.1";
  if (!absl::StartsWith(text, absl::StrCat(kTitle, kJournalFormat, "\n"))) {
    return refusal(absl::StartsWith(text, kTitle)
                       ? "it has a format that this delcheck does not read"
                       : "it is no journal of delcheck");
  }
  const std::vector<std::string> differences = Differences(LinesOf(text, "setting "), settings);
  if (differences.empty()) return ChangedContent(text, contents, digest_of);
  return refusal("it is of a run with other settings: " + absl::StrJoin(differences, "; "));
}

absl::Status Journal::Open(const std::string& path, const std::vector<std::string>& settings,
                           const Digests& contents) {
  DELCHECK_ASSIGN_OR_RETURN(std::string text, TextOf(path));
  const bool is_new = text.empty();
  if (is_new) DELCHECK_RETURN_IF_ERROR(WriteFile(path, text = Header(settings)));
  const size_t whole_bytes = Replay(text, text.find('\n') + 1);

  file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const int file = file_.get();
  if (file < 0 || ftruncate(file, static_cast<off_t>(whole_bytes)) != 0) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": cannot write: ", std::strerror(errno)));
  }
  is_open_ = true;
  for (const auto& [name, digest] : is_new ? contents : Digests()) AddContent(name, digest);
  EndSitting(BootId());
  Append("boot " + boot_, /*sync=*/true);
  SyncFolderOf(path);
  return absl::OkStatus();
}

void Journal::AddContent(const std::string& name, const std::string& digest) {
  const std::lock_guard lock(mutex_);
  if (is_open_) Append(absl::StrCat("content ", digest, " ", absl::CEscape(name)), /*sync=*/false);
}

std::unique_ptr<Executor> Journal::Noting(std::shared_ptr<Executor> inner,
                                          const Timekeeper& clock) {
  return std::make_unique<NotingExecutor>(std::move(inner), *this, clock);
}

void Journal::Start(const std::string& id, bool sync) {
  if (!is_open_) return;
  const std::lock_guard lock(mutex_);
  sync |= always_sync_ || Suspects(id);
  if (!sync && ahead_.count(id) > 0) return;
  ahead_.erase(id);
  running_[id] = sync;
  Append(absl::StrCat(sync ? "start-synced " : "start ", absl::CEscape(id)), sync);
}

void Journal::StartAhead(const std::vector<std::string>& ids) {
  if (!is_open_ || ids.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const std::string& id : ids) {
    if (!running_.emplace(id, false).second) continue;
    ahead_.insert(id);
    absl::StrAppend(&unwritten_, "start ", absl::CEscape(id), "\n");
  }
  Flush();
}

void Journal::End(const std::string& id) { Close(id, "end " + absl::CEscape(id)); }

void Journal::Record(CaseResult result) {
  if (!is_open_ || result.outcome == Outcome::kNotRun) return End(result.label.id);
  const std::string& id = result.label.id;
  // JSON would take a good part of a small case's time.
  const bool only_passed =
      result.outcome == Outcome::kPassed && result.findings.empty() && !result.gap;
  Close(id, only_passed ? "passed " + absl::CEscape(id)
                        : "result " + JsonText(JsonWriter::Write(result)));
  const std::lock_guard lock(mutex_);
  CaseResult& kept = results_[id];
  kept = std::move(result);
}

void Journal::RecordWrongBatch(const std::vector<std::string>& ids) {
  const std::lock_guard lock(mutex_);
  for (const std::string& id : ids)
    Append("shared " + absl::CEscape(id), /*sync=*/&id == &ids.back());
}

std::optional<CaseResult> Journal::Find(const CaseLabel& label) const {
  const std::lock_guard lock(mutex_);
  const auto recorded = results_.find(label.id);
  if (recorded == results_.end() && !Blames(label.id)) return std::nullopt;
  CaseResult result = recorded == results_.end() ? CaseResult{label} : recorded->second;
  if (result.outcome == Outcome::kPassed) result.label = label;
  result.label.origin = label.origin;
  if (!Blames(label.id)) return result;
  // It has a result if the end came while a finding of it was confirmed or reduced.
  result.outcome = Outcome::kFailed;
  result.worker_died = true;
  result.findings.push_back(
      {Rule::kCrash, "twice the machine went down, or delcheck was killed, while this case ran"});
  return result;
}

size_t Journal::Replay(const std::string& text, size_t start) {
  for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    const std::pair<std::string, std::string> words =
        absl::StrSplit(text.substr(start, end - start), absl::MaxSplits(' ', 1));
    if (!ReplayLine(words.first, words.second)) break;
  }
  return std::min(start, text.size());
}

bool Journal::ReplayLine(const std::string& verb, const std::string& rest) {
  if (verb == "setting" || verb == "content") return true;
  if (verb == "boot") {
    EndSitting(rest);
    return true;
  }
  if (verb == "result") {
    const std::optional<CaseResult> result = ParseCaseResult(rest);
    if (!result) return false;
    running_.erase(result->label.id);
    results_[result->label.id] = *result;
    return true;
  }
  std::string id;
  if (!absl::CUnescape(rest, &id)) return false;
  if (verb == "shared") {
    in_wrong_batch_.insert(id);
    return true;
  }
  if (verb == "passed") results_[id] = {{id}, Outcome::kPassed};
  if (verb == "end" || verb == "passed") return running_.erase(id) > 0;
  if (verb != "start" && verb != "start-synced") return false;
  running_[id] = verb == "start-synced";
  return true;
}

void Journal::EndSitting(const std::string& next_boot) {
  const bool rebooted = boot_ != next_boot || boot_.empty();
  bool has_suspect = false;
  for (const auto& [id, synced] : running_) {
    if (!synced && rebooted) continue;
    ++ends_[id];
    has_suspect = true;
  }
  always_sync_ |= !boot_.empty() && rebooted && !has_suspect;
  running_.clear();
  boot_ = next_boot;
}

void Journal::Close(const std::string& id, const std::string& line) {
  const std::lock_guard lock(mutex_);
  const auto start = running_.extract(id);
  if (!start) return;
  if (ahead_.erase(id) > 0 && !ahead_.empty()) return absl::StrAppend(&unwritten_, line, "\n");
  Append(line, /*sync=*/start.mapped());
}

void Journal::Append(const std::string& line, bool sync) {
  absl::StrAppend(&unwritten_, line, "\n");
  Flush();
  if (sync) fdatasync(file_.get());
}

// A full disk ends the journal and not the run, whose report may still fit.
void Journal::Flush() {
  if (write(file_.get(), unwritten_.data(), unwritten_.size()) !=
      static_cast<ssize_t>(unwritten_.size()))
    file_ = Descriptor();
  unwritten_.clear();
}

}  // namespace delcheck
