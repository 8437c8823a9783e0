#include "harness/execute/board/relay.h"

#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>

#include "base/interruption.h"
#include "base/pause.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "base/temporary_folder.h"
#include "harness/execute/board/board_store.h"
#include "harness/execute/board/packet_stream.h"
#include "harness/execute/hosts.h"
#include "harness/execute/inventory.h"

namespace delcheck {
namespace {

// A case that was sent ahead and has waited this long follows slower ones than the workstation
// thought. It may by now want something else.
constexpr double kStaleSeconds = 0.5;
// A board that shuts down signals every process, and the worker may be the first.
constexpr double kShutdownSeconds = 0.5;

struct Shared {
  explicit Shared(const char* folder) : store(folder) {}

  PacketStream stream{STDIN_FILENO, STDOUT_FILENO};
  BoardStore store;
  LibraryReader libraries;
  std::shared_mutex board;  // See kClaim.
  std::mutex turnstile;     // So that a claim does not wait for ever.
};

// Answers its requests in order, on a thread of its own.
class Slot {
 public:
  explicit Slot(Shared& shared) : shared_(shared) {}
  // Only once `interrupted` is set.
  ~Slot() {
    Add({Packet::kBye});
    thread_.join();
  }

  void Add(Packet request) {
    const std::lock_guard lock(mutex_);
    first_live_epoch_ = std::max(first_live_epoch_, request.epoch);
    queue_.push_back({std::move(request)});
    changed_.notify_one();
  }

 private:
  struct Queued {
    Packet request;
    Stopwatch waited;
  };

  void Serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return !queue_.empty(); });
      if (interrupted) break;
      const Queued next = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();

      absl::StatusOr<Packet> done;
      try {
        done = Answer(next);
      } catch (const std::exception& error) {
        done = absl::InternalError(std::string("the relay failed: ") + error.what());
      }
      // What was cut short says nothing of the delegate.
      if (interrupted) break;
      Packet answer = done.ok() ? *std::move(done)
                                : Packet{Packet::kFailed, {std::string(done.status().message())}};
      answer.number = next.request.number;
      shared_.stream.Send(std::move(answer));
    }
    executor_ = absl::CancelledError();
    claim_ = {};
  }

  absl::StatusOr<Packet> Answer(const Queued& queued) {
    const Packet& request = queued.request;
    if (request.slot == kFileSlot) return shared_.store.Answer(request);
    if (request.kind == Packet::kOpen) {
      executor_ = Open(request);
      return Packet();
    }
    DELCHECK_RETURN_IF_ERROR(executor_.status());

    std::unique_lock<std::shared_mutex> alone = std::move(claim_);
    std::shared_lock<std::shared_mutex> together;
    if (!alone) {
      const std::lock_guard turn(shared_.turnstile);
      if (request.kind == Packet::kClaim) {
        alone = std::unique_lock(shared_.board);
      } else {
        together = std::shared_lock(shared_.board);
      }
    }
    if (request.kind == Packet::kRun) return Run(queued);
    if (request.kind == Packet::kRestart) {
      (*executor_)->Restart();
      return Packet();
    }
    DELCHECK_ASSIGN_OR_RETURN(Observation started,
                              (*executor_)->Start(request.Number(0) - queued.waited.Seconds()));
    if (request.kind == Packet::kClaim) claim_ = std::move(alone);
    return Pack(std::move(started));
  }

  static absl::StatusOr<std::unique_ptr<Executor>> Open(const Packet& request) {
    DELCHECK_ASSIGN_OR_RETURN(const Greeting greeting, DecodeGreeting(request.body));
    RunConfig config;
    config.delegate = greeting.delegate;
    if (!greeting.partners.empty()) config.partner = greeting.partners.front();
    config.acceptance.arithmetic.precision = greeting.accelerator.precision;
    if (request.Flag(0)) config.memory_limit_mib = request.Number(0);
    config.timed = request.Flag(1);
    DELCHECK_ASSIGN_OR_RETURN(const HostInfo host, ChooseHost(config));
    return host.open(config, host.can);
  }

  absl::StatusOr<Packet> Run(const Queued& queued) {
    const Packet& request = queued.request;
    if (request.Flag(4) && queued.waited.Seconds() > kStaleSeconds) EndEpoch(request.epoch);
    if (HasEnded(request.epoch)) return Packet{Packet::kDropped};
    DELCHECK_ASSIGN_OR_RETURN(Order order, DecodeOrder(request.body));
    order.test_case.label.id = request.Text(3);
    const Deadline deadline{request.Number(1), request.Number(0), request.Number(2)};
    Observation observation =
        (*executor_)->Run(order.test_case, deadline.After(queued.waited.Seconds()));
    if (observation.worker_died) {
      EndEpoch(request.epoch);
      // A worker that ends by its own doing leaves a stack trace.
      if (observation.findings.empty() || observation.findings.front().detail.empty())
        Pause(kShutdownSeconds);
    }
    return Pack(std::move(observation));
  }

  Packet Pack(Observation observation) {
    observation.library_digests = shared_.libraries.Read(std::exchange(observation.libraries, {}));
    return PackObservation(std::move(observation));
  }

  void EndEpoch(int64_t epoch) {
    const std::lock_guard lock(mutex_);
    first_live_epoch_ = std::max(first_live_epoch_, epoch + 1);
  }

  bool HasEnded(int64_t epoch) {
    const std::lock_guard lock(mutex_);
    return epoch < first_live_epoch_;
  }

  Shared& shared_;
  absl::StatusOr<std::unique_ptr<Executor>> executor_;
  std::unique_lock<std::shared_mutex> claim_;

  std::mutex mutex_;  // Guards the next three.
  std::condition_variable changed_;
  std::deque<Queued> queue_;
  int64_t first_live_epoch_ = 0;

  std::thread thread_{&Slot::Serve, this};
};

void Relay(const char* folder) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM})
    std::signal(signal, [](int /*signal*/) { interrupted = true; });
  // adbd names Android's folder on any system, and a board's /tmp may be missing or read-only.
  if (!TemporaryFolder().Renew().ok()) setenv("TMPDIR", folder, /*overwrite=*/1);
  std::printf("\n%s%d\n", kRelayBanner, kRelayVersion);
  std::fflush(stdout);

  Shared shared(folder);
  std::map<int, Slot> slots;
  const bool is_done = shared.stream.Run(
      [&](Packet request) {
        Slot& slot = slots.try_emplace(request.slot, shared).first->second;
        slot.Add(std::move(request));
      },
      [] { return !interrupted; });
  interrupted = true;  // That stops the cases under way.
  slots.erase(kFileSlot);
  is_done ? shared.store.ForgetRun() : shared.store.NoteEnd();
}

}  // namespace

void RunAsRelayIfAsked(int argc, const char* const* argv) {
  if (argc != 3 || std::strcmp(argv[1], kRelayArgument) != 0) return;
  Relay(argv[2]);
  std::exit(EXIT_SUCCESS);
}

}  // namespace delcheck
