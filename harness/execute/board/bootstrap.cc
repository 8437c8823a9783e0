#include "harness/execute/board/bootstrap.h"

#include <sys/utsname.h>

#include <cstring>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "harness/execute/board/packet.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

constexpr double kAnswerSeconds = 30;
constexpr double kSlowestBytesPerSecond = 20'000;

// Each script is one compound command, which the shell reads whole before it runs any of it, and
// nothing more is sent before its answer. So the shell never reads what is meant for another.
constexpr char kFindFolder[] = R"sh({
usable() { (umask 077; mkdir -p "$1") 2>/dev/null && [ ! -L "$1" ] && [ -O "$1" ] && [ -w "$1" ] &&
  case $1 in *[:\;]*) false;; esac; }
top=
if [ -n "${DELCHECK_BOARD_DIR:-}" ]; then set -- "$DELCHECK_BOARD_DIR/delcheck-board"
elif [ -d /data/local/tmp ]; then set -- "/data/local/tmp/delcheck-$(id -u)"
else set -- "${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/delcheck-board" "/tmp/delcheck-$(id -u)"
fi
for each; do
  if usable "$each" && chmod 700 "$each"; then top=$(cd "$each" >/dev/null && pwd); break; fi
done
printf '\ndelcheck-board %s %s\n' "$(uname -m)" "$top"
}
)sh";
constexpr char kBoardBanner[] = "delcheck-board ";
constexpr char kWantsWorker[] = "delcheck-send";

Bytes BytesOf(const std::string& text) { return {text.begin(), text.end()}; }

// Every way out of it ends the shell.
std::string StartRelay(const std::string& name) {
  return absl::StrCat("export ", ShellWord(kRelayMark + name), R"(; exec sh "$worker/delcheck" )",
                      kRelayArgument, " \"$top\"; exit 1");
}

// Defines `whole FOLDER`. A power cut may have torn a worker that was sent just before it.
std::string CheckingScript(const Parcel& worker) {
  std::string words = "delcheck";
  uintmax_t bytes = std::strlen(kBoardLauncher);
  for (const auto& [place, file] : worker.files) {
    absl::StrAppend(&words, " ", ShellWord(place));
    bytes += file.size;
  }
  return absl::StrCat(R"(whole() (cd "$1" && set -- $(wc -c )", words,
                      R"( | tail -n 1) && [ "$1" = )", bytes, " ]) 2>/dev/null");
}

// Cuts the files out of `bytes`, in a folder that gets its name only when it is whole.
absl::StatusOr<std::string> UnpackingScript(const Parcel& worker, Bytes& bytes) {
  std::string steps;
  const auto add = [&](const fs::path& place, const Bytes& contents) {
    const std::string word = ShellWord("." / place);
    absl::StrAppend(&steps, "mkdir -p ", ShellWord("." / place.parent_path()), "; tail -c +",
                    bytes.size() + 1, " all | head -c ", contents.size(), " >", word, "; chmod +x ",
                    word, "\n");
    bytes.insert(bytes.end(), contents.begin(), contents.end());
  };
  add("delcheck", BytesOf(kBoardLauncher));
  for (const auto& [place, file] : worker.files) {
    DELCHECK_ASSIGN_OR_RETURN(const Bytes contents, ReadFile(file.source));
    if (FileDigest(file.source) != file.digest)
      return InvalidInput(file.source, " changed during the run");
    add(place, contents);
  }
  return absl::StrCat(R"(part=$worker.$$; (set -e; mkdir -p "$part"; cd "$part"; echo )",
                      kWantsWorker, "; head -c ", bytes.size(), " >all\n", steps, R"(rm all)
if whole "$part" && ! whole "$worker"; then rm -rf "$worker"; mv "$part" "$worker"; fi
rm -rf "$part"; whole "$worker" || exit 1)");
}

class Shell {
 public:
  Shell(ChildProcess& process, double budget_seconds)
      : process_(process), budget_seconds_(budget_seconds) {}

  // The first line that starts in one of these ways. A login script may print others.
  absl::StatusOr<std::string> Ask(const Bytes& request, const std::vector<std::string>& starts) {
    std::string answer;
    const auto take = [&](absl::Span<const uint8_t> more) {
      constexpr size_t kLongestLine = 1 << 16;
      for (const uint8_t letter : more) {
        if (letter != '\n' && line_.size() < kLongestLine) line_ += static_cast<char>(letter);
        if (letter != '\n') continue;
        for (const std::string& start : starts) {
          if (absl::StartsWith(line_, start)) answer = line_;
        }
        line_.clear();
      }
      return !answer.empty();
    };
    absl::Span<const uint8_t> unsent = request;
    const double seconds =
        kAnswerSeconds + static_cast<double>(request.size()) / kSlowestBytesPerSecond;
    absl::Status status =
        process_.Converse(unsent, {seconds, budget_seconds_ - stopwatch_.Seconds()}, take);
    if (status.ok()) {
      has_answered_ = true;
      return answer;
    }
    if (absl::IsCancelled(status)) return status;
    if (absl::IsUnavailable(status)) process_.AwaitEnd(1);  // For its last words.
    const std::string words = LastLines(process_.TakeOutput(), 2);
    const std::string why = !words.empty()                ? Printable(words)
                            : absl::IsUnavailable(status) ? "the connection was closed"
                                                          : "there was no answer";
    return has_answered_ ? absl::AbortedError("the worker does not start there: " + why)
                         : absl::UnavailableError(why);
  }

 private:
  ChildProcess& process_;
  const double budget_seconds_;
  const Stopwatch stopwatch_;
  std::string line_;
  bool has_answered_ = false;
};

}  // namespace

Bootstrap::Bootstrap(BoardAddress address, std::string program, std::string bundle)
    : address_(std::move(address)), program_(std::move(program)), bundle_(std::move(bundle)) {}

absl::StatusOr<Parcel> Bootstrap::WorkerFor(const std::string& processor) {
  utsname ours{};
  uname(&ours);
  if (!bundle_.empty() || processor == ours.machine) return *usual_worker_;
  const fs::path beside = fs::path(program_).parent_path().parent_path() / processor / "delcheck";
  if (!absl::StrContains(processor, '/')) {
    if (absl::StatusOr<Parcel> worker = ParcelOfBundle(beside); worker.ok()) return worker;
  }
  return InvalidInput("it needs a worker for ", processor,
                      "; build one with scripts/cross_build.sh, or name its folder with --worker");
}

absl::StatusOr<StartedRelay> Bootstrap::Start(const std::string& name, double budget_seconds) {
  StartedRelay relay;
  Command command{address_.shell};
  command.talks_on_stdio = true;
  DELCHECK_ASSIGN_OR_RETURN(relay.process, ChildProcess::Start(std::move(command)));
  // While it logs in.
  if (!usual_worker_)
    usual_worker_ = bundle_.empty() ? ParcelOfProgram(program_) : ParcelOfBundle(bundle_);
  if (!bundle_.empty()) DELCHECK_RETURN_IF_ERROR(usual_worker_->status());

  Shell shell(*relay.process, budget_seconds);
  DELCHECK_ASSIGN_OR_RETURN(std::string answer, shell.Ask(BytesOf(kFindFolder), {kBoardBanner}));
  const std::vector<std::string> words = absl::StrSplit(answer, absl::MaxSplits(' ', 2));
  if (words.size() < 3 || words[2].empty())
    return InvalidInput("it has no private folder to write to; set DELCHECK_BOARD_DIR there");
  DELCHECK_ASSIGN_OR_RETURN(relay.worker, WorkerFor(words[1]));

  const std::string place = "/workers/" + Digest(relay.worker.Version() + kBoardLauncher);
  relay.worker_folder = words[2] + place;
  const auto run = [&](const std::string& script) {
    return shell.Ask(BytesOf(absl::StrCat("{ ", script, "; }\n")), {kRelayBanner, kWantsWorker});
  };
  DELCHECK_ASSIGN_OR_RETURN(
      answer, run(absl::StrCat(CheckingScript(relay.worker), "; worker=$top", place,
                               R"(; if whole "$worker"; then )", StartRelay(name), "; fi; echo ",
                               kWantsWorker)));
  if (answer == kWantsWorker) {
    Bytes bytes;
    DELCHECK_ASSIGN_OR_RETURN(const std::string unpack, UnpackingScript(relay.worker, bytes));
    DELCHECK_RETURN_IF_ERROR(run(absl::StrCat(unpack, "; ", StartRelay(name))).status());
    DELCHECK_ASSIGN_OR_RETURN(answer, shell.Ask(bytes, {kRelayBanner}));
  }
  if (answer != absl::StrCat(kRelayBanner, kRelayVersion))
    return InvalidInput("the worker is of another release of delcheck; build it again");
  return relay;
}

}  // namespace delcheck
