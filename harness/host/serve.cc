#include "harness/host/serve.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "base/stopwatch.h"
#include "harness/host/activity.h"
#include "harness/host/crash_record.h"
#include "harness/host/delegate_library.h"
#include "harness/host/delegate_loader.h"
#include "harness/host/loaded_libraries.h"
#include "harness/host/message.h"
#include "harness/host/outbox.h"

namespace delcheck {
namespace {

// Skips exit handlers, which may belong to a delegate and hang.
[[noreturn]] void Leave() { std::_Exit(EXIT_FAILURE); }

Message Receive() {
  static std::array<uint8_t, 64 << 10> chunk;
  Bytes received;
  while (true) {
    const ssize_t count = read(kChannelDescriptor, chunk.data(), chunk.size());
    if (count < 0 && errno == EINTR) continue;
    // We are done. Exit handlers write a coverage build's counts; the parent sees to one that
    // hangs.
    if (count == 0) std::exit(EXIT_SUCCESS);
    if (count < 0) Leave();
    received.insert(received.end(), chunk.begin(), chunk.begin() + count);
    absl::StatusOr<std::optional<Message>> message = TakeMessage(received);
    if (!message.ok()) Leave();
    if (message->has_value()) return **std::move(message);
  }
}

void EndCase() {
  static const pid_t worker = getpid();
  if (getpid() != worker) Leave();  // A delegate forked, and its child came back to us.
  std::fflush(nullptr);             // What the delegate printed belongs to this case.
}

void Send(const Observation& observation) {
  EndCase();
  const Bytes frame = Frame(EncodeObservation(observation));
  for (size_t sent = 0; sent < frame.size();) {
    const ssize_t count = write(kChannelDescriptor, frame.data() + sent, frame.size() - sent);
    if (count < 0 && errno != EINTR) Leave();
    if (count > 0) sent += count;
  }
}

Observation Refusal(const absl::Status& cause) {
  return NotObserved({GapCause::kHostFailed, std::string(cause.message())});
}

SharedMemory& TakeOverDescriptors() {
  void* mapped = mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED,
                      kActivityDescriptor, 0);
  if (mapped == MAP_FAILED) Leave();
  auto& shared = *static_cast<SharedMemory*>(mapped);
  ShareActivity(&shared.activity);
  // The delegate may redirect either stream, so the number serves from now on to look at the pipe.
  dup3(STDERR_FILENO, kActivityDescriptor, O_CLOEXEC);
  fcntl(kChannelDescriptor, F_SETFD, FD_CLOEXEC);
  return shared;
}

// Whether the next case of a burst may follow. The parent looks into the process after a step that
// failed, and takes all that was printed to be the last case's.
bool MayGoOn(const Observation& observation, const SharedMemory& shared) {
  EndCase();
  const auto succeeded = [](const StepResult& step) { return step.status == kTfLiteOk; };
  int unread = 0;
  return observation.seconds < kQuickCaseSeconds && absl::c_all_of(observation.steps, succeeded) &&
         ioctl(kActivityDescriptor, FIONREAD, &unread) == 0 && unread == 0 && !shared.holds_output;
}

void RestBetweenCases() {
  SetDoing("between two cases");
  CurrentActivity().between_calls = 1;
  ++CurrentActivity().signs_of_life;
  ForgetFinding();
}

Observation Load(const Greeting& greeting, DelegateLoader& loader) {
  Observation observation;
  LoadingDoubts doubts;
  std::vector<DelegateSpec> specs = greeting.partners;
  specs.insert(specs.begin(), greeting.delegate);
  for (const DelegateSpec& spec : specs) {
    const absl::StatusOr<DelegatePtr> delegate = loader.Create(spec, greeting.case_folder);
    if (!delegate.ok()) return Refusal(delegate.status());
    absl::c_move(NewLibraries(), std::back_inserter(observation.libraries));
    if (&spec == &specs.front()) doubts = Doubts();
  }
  Doubts() = doubts;  // A partner is not under test.
  observation.needs_inspection = doubts.used_error_callback || !doubts.findings.empty();
  observation.notes = doubts.notes;
  return observation;
}

[[noreturn]] void Serve(const std::map<std::string, DelegateFactory>& linked_in,
                        SharedMemory& shared) {
  const absl::StatusOr<Greeting> greeting = DecodeGreeting(Receive());
  if (!greeting.ok()) {
    Send(Refusal(greeting.status()));
    Leave();
  }
  DelegateLoader loader(greeting->plugin_dir, greeting->accelerator);
  for (const auto& [name, factory] : linked_in) loader.Register(name, factory);

  SetDoing("while the delegate was loaded and created");
  Send(Load(*greeting, loader));

  const auto play = [&](const Message& message) {
    const absl::StatusOr<Order> order = DecodeOrder(message);
    // Not before, since the parent may still be reading it.
    CurrentActivity().lacked_memory = 0;
    return order.ok() ? loader.Play(order->test_case, greeting->delegate, greeting->case_folder,
                                    order->leak_seconds)
                      : Refusal(order.status());
  };
  while (true) {
    RestBetweenCases();
    const Message request = Receive();
    const std::vector<Message> burst = DecodeBurst(request);
    if (burst.empty()) Send(play(request));
    for (const Message& order : burst) {
      const Stopwatch stopwatch;
      Observation observation = play(order);
      observation.seconds = stopwatch.Seconds();
      if (&order == &burst.back() || !MayGoOn(observation, shared) ||
          !shared.outbox.Add(observation)) {
        Send(observation);
        break;
      }
      RestBetweenCases();
    }
  }
}

}  // namespace

void RunAsWorkerIfAsked(int argc, const char* const* argv,
                        const std::map<std::string, DelegateFactory>& linked_in) {
  if (argc != 2 || std::strcmp(argv[1], kWorkerArgument) != 0) return;
  SharedMemory& shared = TakeOverDescriptors();
  RecordLastWords();
  if (const char* library = std::getenv(kLoadAheadVariable);
      library != nullptr && linked_in.empty())
    LoadLibrary(library);
  Serve(linked_in, shared);
}

}  // namespace delcheck
