#include "harness/execute/board/connection.h"

#include <chrono>
#include <csignal>
#include <deque>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/interruption.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "harness/execute/board/boards.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

// For the relay to end its workers, and to say so by closing.
constexpr std::chrono::seconds kFarewell(10);
// The relay keeps the budget too, and its answer says more.
constexpr double kBudgetGraceSeconds = 1;

absl::StatusOr<Packet> Outcome(std::future<Packet> future, double budget_seconds) {
  if (!Connection::Await(future, budget_seconds)) {
    return interrupted ? absl::CancelledError(Interrupted().why)
                       : absl::OutOfRangeError(BudgetSpent().why);
  }
  Packet answer = future.get();
  if (answer.kind == Packet::kDone) return answer;
  if (answer.kind == Packet::kLost) return absl::UnavailableError("the connection was lost");
  return absl::FailedPreconditionError(answer.Text(0));
}

}  // namespace

Connection::Connection(StartedRelay relay) : process_(std::move(relay.process)) {
  NoteSources(relay.worker, relay.worker_folder);
  listener_ = std::async(std::launch::async, &Connection::Listen, this);
}

Connection::~Connection() {
  stream_.Send({Packet::kBye});
  listener_.wait_for(kFarewell);
  stream_.Stop();
  listener_.wait();
}

void Connection::Listen() {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  const auto receive = [this](Packet answer) {
    const std::lock_guard lock(mutex_);
    if (auto awaited = awaited_.extract(answer.number))
      awaited.mapped().set_value(std::move(answer));
  };
  Stopwatch since_drained;
  stream_.Run(receive, [&] {
    // ssh would stop once nobody read what it prints.
    if (since_drained.Seconds() > 1) {
      process_->TakeOutput();
      since_drained = {};
    }
    return true;
  });
  process_->Finish();

  const std::lock_guard lock(mutex_);
  is_lost_ = true;
  for (auto& [number, answer] : awaited_) answer.set_value({Packet::kLost});
  awaited_.clear();
}

std::future<Packet> Connection::Post(Packet request) {
  std::promise<Packet> promise;
  std::future<Packet> answer = promise.get_future();
  {
    const std::lock_guard lock(mutex_);
    if (is_lost_) {
      promise.set_value({Packet::kLost});
      return answer;
    }
    request.number = ++last_number_;
    awaited_[request.number] = std::move(promise);
  }
  stream_.Send(std::move(request));
  return answer;
}

bool Connection::Await(const std::future<Packet>& answer, double budget_seconds) {
  const Stopwatch stopwatch;
  while (answer.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (interrupted || stopwatch.Seconds() > budget_seconds + kBudgetGraceSeconds) return false;
  }
  return true;
}

absl::StatusOr<Packet> Connection::Ask(Packet request, double budget_seconds) {
  return Outcome(Post(std::move(request)), budget_seconds);
}

absl::StatusOr<std::string> Connection::Send(const std::string& path, double budget_seconds) {
  return SendOnce(path, ParcelOfFile, budget_seconds);
}

absl::StatusOr<std::string> Connection::SendLibrary(const std::string& path,
                                                    double budget_seconds) {
  return SendOnce(path, ParcelOfLibrary, budget_seconds);
}

absl::StatusOr<std::string> Connection::SendOnce(const std::string& path, Packer pack,
                                                 double budget_seconds) {
  const Stopwatch stopwatch;
  const std::lock_guard lock(sending_mutex_);
  if (const auto sent = sent_.find(path); sent != sent_.end()) return sent->second;

  DELCHECK_ASSIGN_OR_RETURN(const Parcel parcel, pack(path));
  Packet find{Packet::kFind, {fs::path(parcel.main).filename(), parcel.Version()}};
  for (const auto& [place, file] : parcel.files)
    find.fields.insert(find.fields.end(), {place, file.digest});
  DELCHECK_ASSIGN_OR_RETURN(const Packet found, Ask(std::move(find), budget_seconds));
  const fs::path folder = found.Text(0);
  for (size_t i = 1; i < found.fields.size(); ++i) {
    const auto file = parcel.files.find(found.fields[i]);
    if (file == parcel.files.end()) return absl::DataLossError("malformed packet");
    DELCHECK_RETURN_IF_ERROR(
        Upload(file->second.source, folder / file->first, budget_seconds - stopwatch.Seconds()));
  }
  NoteSources(parcel, folder);
  return sent_[path] = folder / parcel.main;
}

absl::Status Connection::Upload(const std::string& source, const std::string& target,
                                double budget_seconds) {
  constexpr size_t kPartBytes = 1 << 20;
  constexpr size_t kPartsUnderWay = 8;
  const Stopwatch stopwatch;
  std::ifstream file(source, std::ios::binary);
  std::deque<std::future<Packet>> answers;
  for (bool is_first = true, is_last = false; !is_last; is_first = false) {
    Bytes part(kPartBytes);
    file.read(reinterpret_cast<char*>(part.data()), kPartBytes);
    if (!file && !file.eof()) return InvalidInput(source, ": cannot read");
    part.resize(file.gcount());
    is_last = file.eof();
    answers.push_back(Post(
        {Packet::kWrite, {target, FlagField(is_first), FlagField(is_last)}, {std::move(part)}}));
    for (; answers.size() > (is_last ? 0 : kPartsUnderWay); answers.pop_front()) {
      DELCHECK_RETURN_IF_ERROR(
          Outcome(std::move(answers.front()), budget_seconds - stopwatch.Seconds()).status());
    }
  }
  return absl::OkStatus();
}

void Connection::NoteSources(const Parcel& parcel, const std::string& folder) {
  const std::lock_guard lock(mutex_);
  for (const auto& [place, file] : parcel.files)
    sources_[(fs::path(folder) / place).lexically_normal()] = file.source;
}

std::string Connection::NameOf(const std::string& board_path) const {
  const std::lock_guard lock(mutex_);
  const auto source = sources_.find(fs::path(board_path).lexically_normal());
  return source != sources_.end() ? source->second : kOnDevice + board_path;
}

}  // namespace delcheck
