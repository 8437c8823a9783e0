#include "harness/execute/board/remote_worker.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <limits>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/interruption.h"
#include "base/pause.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "harness/execute/board/boards.h"
#include "harness/host/delegate_loader.h"

namespace delcheck {
namespace {

// Enough work to fill a long round trip, and too little to matter to a budget.
constexpr double kSecondsAhead = 0.2;
constexpr size_t kMostCasesAhead = 256;
constexpr size_t kMostBytesAhead = 16 << 20;

// Of a case that has the board to itself.
constexpr int kDownsThatBlame = 2;
// With no sign that the board went down, a case is then given up, and not blamed.
constexpr int kMostLosses = 6;

}  // namespace

RemoteWorker::RemoteWorker(std::shared_ptr<Board> board, RunConfig config)
    : board_(std::move(board)), config_(std::move(config)) {}

RemoteWorker::~RemoteWorker() { Restart(); }

Packet RemoteWorker::Request(Packet::Kind kind, std::vector<std::string> fields) const {
  return {kind, std::move(fields), {}, slot_, /*number=*/0, epoch_};
}

absl::Status RemoteWorker::OpenSlot(double budget_seconds) {
  const Stopwatch stopwatch;
  DELCHECK_ASSIGN_OR_RETURN(std::shared_ptr<Connection> fresh, board_->Connect(budget_seconds));
  const auto place = [&](DelegateSpec spec) -> absl::StatusOr<DelegateSpec> {
    std::string& there = names_there_[spec.name];
    if (absl::string_view name = spec.name;
        absl::ConsumePrefix(&name, kOnDevice) || IsBundledPlugin(spec.name)) {
      there = std::string(name);
    } else {
      DELCHECK_ASSIGN_OR_RETURN(
          there, fresh->SendLibrary(spec.name, budget_seconds - stopwatch.Seconds()));
    }
    spec.name = there;
    return spec;
  };
  Greeting greeting;
  greeting.accelerator.precision = config_.acceptance.arithmetic.precision;
  DELCHECK_ASSIGN_OR_RETURN(greeting.delegate, place(config_.delegate));
  if (config_.partner) {
    DELCHECK_ASSIGN_OR_RETURN(greeting.partners.emplace_back(), place(*config_.partner));
  }
  Packet open = Request(
      Packet::kOpen, {NumberField(config_.memory_limit_mib.value_or(0)), FlagField(config_.timed)});
  open.body = EncodeGreeting(greeting);
  fresh->Post(std::move(open));  // If it fails, the next answer says so.

  Collect();
  if (connection_ != nullptr && connection_->ended_with_the_board) suspects_ = lost_cases_;
  connection_ = std::move(fresh);
  is_running_ = false;
  return absl::OkStatus();
}

absl::Status RemoteWorker::Attach(double budget_seconds) {
  const Stopwatch stopwatch;
  const auto left = [&] { return budget_seconds - stopwatch.Seconds(); };
  for (int losses = 0; connection_ == nullptr || connection_->is_lost();) {
    absl::Status status = OpenSlot(left());
    // After a reboot, the driver may be ready later than the network is.
    for (const Stopwatch waited; status.ok() && has_loaded_; Pause(1)) {
      const absl::StatusOr<Observation> started = AskToStart(Packet::kStart, left());
      if (absl::IsFailedPrecondition(started.status()) &&
          waited.Seconds() < config_.reconnect_seconds)
        continue;
      status = started.status();
      break;
    }
    if (!status.ok() && (!absl::IsUnavailable(status) || ++losses == kMostLosses)) return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<Observation> RemoteWorker::AskToStart(Packet::Kind kind, double budget_seconds) {
  DELCHECK_ASSIGN_OR_RETURN(
      const Packet answer,
      connection_->Ask(Request(kind, {NumberField(budget_seconds)}), budget_seconds));
  has_loaded_ = true;
  return Read(answer);
}

absl::StatusOr<Observation> RemoteWorker::Start(double budget_seconds) {
  if (is_running_ && !connection_->is_lost()) return Observation();
  const Stopwatch stopwatch;
  for (int losses = 1;; ++losses) {
    DELCHECK_RETURN_IF_ERROR(Attach(budget_seconds - stopwatch.Seconds()));
    absl::StatusOr<Observation> started =
        AskToStart(Packet::kStart, budget_seconds - stopwatch.Seconds());
    if (started.ok()) return Deliver(*std::move(started));
    if (!absl::IsUnavailable(started.status()) || losses == kMostLosses) {
      return absl::FailedPreconditionError(
          absl::StrCat("on ", board_->url(), ": ", started.status().message(),
                       losses == kMostLosses ? ", each time that the delegate was loaded" : ""));
    }
  }
}

void RemoteWorker::Restart() {
  ++epoch_;
  sent_.clear();
  is_running_ = false;
  if (connection_ == nullptr) return;
  connection_->Ask(Request(Packet::kRestart), std::numeric_limits<double>::infinity())
      .IgnoreError();
}

void RemoteWorker::Post(const std::shared_ptr<const Case>& test_case, const Deadline& deadline,
                        bool is_ahead) {
  Packet request =
      Request(Packet::kRun,
              {NumberField(deadline.budget_seconds), NumberField(deadline.timeout_seconds),
               NumberField(deadline.overdue_seconds), test_case->label.id, FlagField(is_ahead)});
  std::optional<Case> renamed;
  for (size_t i = 0; i < test_case->neighbours.size(); ++i) {
    const auto there = names_there_.find(test_case->neighbours[i].name);
    if (there == names_there_.end() || there->first == there->second) continue;
    if (!renamed) renamed = *test_case;
    renamed->neighbours[i].name = there->second;
  }
  absl::Status sending;
  const auto send = [&](const MappedFile& file) {
    // By its own name, since the number of a descriptor may come to mean another file.
    std::error_code ignored;
    const std::filesystem::path named = std::filesystem::read_symlink(file.path, ignored);
    const absl::StatusOr<std::string> there =
        std::filesystem::equivalent(file.path, named, ignored)
            ? connection_->Send(named, deadline.budget_seconds)
            : absl::FailedPreconditionError("the model's file was replaced during the run");
    sending.Update(there.status());
    return there.value_or("");
  };
  request.body = EncodeOrder(renamed ? *renamed : *test_case, /*leak_seconds=*/0, "", send);
  size_t bytes = 0;
  for (const Bytes& part : request.body) bytes += part.size();
  std::promise<Packet> refusal;
  refusal.set_value({Packet::kFailed, {std::string(sending.message())}});
  sent_.push_back({test_case, test_case.get(), deadline.timeout_seconds, bytes,
                   sending.ok() || connection_->is_lost() ? connection_->Post(std::move(request))
                                                          : refusal.get_future()});
}

absl::StatusOr<Observation> RemoteWorker::Read(const Packet& answer) {
  if (answer.kind == Packet::kFailed) return absl::FailedPreconditionError(answer.Text(0));
  DELCHECK_ASSIGN_OR_RETURN(Observation observation, UnpackObservation(answer));
  for (const auto& [path, digest] : observation.library_digests)
    untold_libraries_.emplace_back(connection_->NameOf(path), digest);
  is_running_ = !observation.worker_died;
  return observation;
}

Observation RemoteWorker::Deliver(Observation observation) {
  observation.library_digests = std::exchange(untold_libraries_, {});
  return observation;
}

void RemoteWorker::Collect() {
  auto sent = absl::c_find_if(sent_, [](const Sent& each) { return !each.observation; });
  for (; sent != sent_.end(); ++sent) {
    if (sent->answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready) break;
    const Packet answer = sent->answer.get();
    if (answer.kind == Packet::kLost) lost_cases_ = sent_.end() - sent;
    if (answer.kind != Packet::kLost && answer.kind != Packet::kDropped) {
      absl::StatusOr<Observation> read = Read(answer);
      sent->observation = read.ok() ? *std::move(read) : NotRunFor(read.status());
      usual_seconds_ +=
          (std::min(sent->observation->seconds, 2 * kSecondsAhead) - usual_seconds_) / 16;
      if (!sent->observation->worker_died) continue;
      ++sent;
    }
    sent_.erase(sent, sent_.end());
    ++epoch_;
    break;
  }
  while (!sent_.empty() && sent_.front().observation && sent_.front().test_case.expired())
    sent_.pop_front();
}

std::deque<RemoteWorker::Sent>::iterator RemoteWorker::Find(const Case& test_case) {
  return absl::c_find_if(sent_, [&test_case](const Sent& sent) {
    return sent.address == &test_case && !sent.test_case.expired();
  });
}

bool RemoteWorker::Holds(const Case& test_case) { return Find(test_case) != sent_.end(); }

bool RemoteWorker::HasRoom() {
  Collect();
  if (connection_ == nullptr || connection_->is_lost() || suspects_ > 0) return false;
  size_t bytes = 0;
  for (const Sent& sent : sent_) {
    // The device may be wedged, which is not looked into before that case's turn.
    if (sent.observation && sent.observation->worker_died) return false;
    bytes += sent.bytes;
  }
  return sent_.size() < kMostCasesAhead && bytes < kMostBytesAhead &&
         static_cast<double>(sent_.size()) * usual_seconds_ < kSecondsAhead;
}

void RemoteWorker::SendAhead(const std::shared_ptr<const Case>& test_case,
                             const Deadline& deadline) {
  if (!board_->Bans(test_case->label.id)) Post(test_case, deadline, /*is_ahead=*/true);
}

std::optional<Observation> RemoteWorker::Receive(const Case& test_case, const Deadline& deadline) {
  if (const auto sent = Find(test_case);
      !sent->observation && !Connection::Await(sent->answer, deadline.budget_seconds)) {
    return NotObserved(interrupted ? Interrupted() : BudgetSpent());
  }
  Collect();
  const auto sent = Find(test_case);
  if (sent == sent_.end() || !sent->observation) return std::nullopt;
  std::optional<Observation> observation = std::move(sent->observation);
  // The timeout has grown since it was sent.
  if (Hung(*observation) && sent->timeout_seconds < deadline.timeout_seconds) observation.reset();
  sent_.erase(sent);
  return observation;
}

Observation RemoteWorker::NotRunFor(const absl::Status& cause) const {
  if (absl::IsCancelled(cause)) return NotObserved(Interrupted());
  if (absl::IsOutOfRange(cause)) return NotObserved(BudgetSpent());
  return NotObserved({board_->is_given_up() ? GapCause::kDeviceDown : GapCause::kHostFailed,
                      std::string(cause.message())});
}

Observation RemoteWorker::Run(const Case& test_case, const Deadline& deadline) {
  const std::string& id = test_case.label.id;
  if (board_->Bans(id)) return NotObserved({GapCause::kAfterDeaths, "it takes the board down", id});
  const std::shared_ptr<const Case> borrowed(&test_case, [](const Case* /*the caller's*/) {});
  const Stopwatch stopwatch;
  const auto left = [&] { return deadline.After(stopwatch.Seconds()); };
  std::shared_ptr<Connection> lost_while_alone;
  for (int losses = 0, downs = 0; losses < kMostLosses;) {
    bool is_alone = false;
    if (!Holds(test_case)) {
      if (const absl::Status status = Attach(left().budget_seconds); !status.ok())
        return NotRunFor(status);
      const std::shared_ptr<Connection> ended = std::exchange(lost_while_alone, nullptr);
      if (ended != nullptr && ended->ended_with_the_board && ++downs == kDownsThatBlame) {
        board_->Ban(id);
        suspects_ = 0;
        Observation death;
        death.worker_died = true;
        death.findings = {{Rule::kCrash, "the board went down twice while only this case ran"}};
        return Deliver(std::move(death));
      }
      if (losses > 0 || suspects_ > 0)
        is_alone = AskToStart(Packet::kClaim, left().budget_seconds).ok();
      Post(borrowed, left(), /*is_ahead=*/false);
    }
    if (std::optional<Observation> observation = Receive(test_case, left())) {
      if (suspects_ > 0) --suspects_;
      return Deliver(*std::move(observation));
    }
    if (!connection_->is_lost()) continue;
    ++losses;
    if (is_alone) lost_while_alone = connection_;
  }
  return NotObserved({GapCause::kHostFailed,
                      "the connection to " + board_->url() + " was lost each time that it ran",
                      id});
}

}  // namespace delcheck
