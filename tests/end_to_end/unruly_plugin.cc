// A delegate for float32 NEG that shares no code with our fakes or kernels. It is correct unless
// its option `does` names a way to misbehave.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"

namespace {

struct Unruly : TfLiteDelegate {
  std::string does;
  std::string says;       // In each run.
  std::string driver;     // A library that the first run loads.
  int largest = INT_MAX;  // The largest dimension that it claims.
  int signal = 0;         // For "signal-parent".
};

[[noreturn]] void Sleep() {
  while (true) pause();
}

// Lists this process in the file `pids`. If nothing ends it, a failed test still leaves nothing.
void NotePid() {
  constexpr int kLifetimeSeconds = 120;
  alarm(kLifetimeSeconds);
  if (std::FILE* file = std::fopen("pids", "a")) {
    std::fprintf(file, "%d\n", getpid());
    std::fclose(file);
  }
}

// Returns once the grandchild is listed.
void LeaveGrandchild(bool as_daemon) {
  std::array<int, 2> ready{};
  if (pipe(ready.data()) != 0) std::abort();
  const pid_t child = fork();
  if (child == 0) {
    if (as_daemon) setsid();
    if (fork() != 0) std::_Exit(0);
    NotePid();
    as_daemon ? closefrom(0) : static_cast<void>(close(ready[1]));
    Sleep();
  }
  close(ready[1]);
  char nothing = 0;
  if (read(ready[0], &nothing, 1) != 0) std::abort();
  close(ready[0]);
  waitpid(child, nullptr, 0);
}

// Then it waits, so that it cannot harm a machine whose limit does not work.
[[noreturn]] void EatMemory() {
  constexpr size_t kBytes = 256 << 20;
  void* memory = mmap(nullptr, kBytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) std::memset(memory, 1, kBytes);
  Sleep();
}

// Only a sanitizer can see this. The buffer is large enough for it to map by itself, which must not
// look like a leak.
void ReadScratch(bool past_its_end) {
  const std::vector<float> scratch(1 << 16);
  const volatile float* end = scratch.data() + scratch.size();
  if (end[past_its_end ? 0 : -1] == 1) std::abort();
}

// Twice, as `timeout` sends it.
[[noreturn]] void SignalParent(int signal) {
  NotePid();
  const pid_t parent = getppid();
  kill(parent, signal);
  if (signal != SIGKILL) {
    usleep(1000);
    kill(parent, signal);
  }
  Sleep();
}

void Fork(const std::string& does) {
  if (does == "fork" || does == "daemon") LeaveGrandchild(does == "daemon");
  if (does == "fork-and-return" && fork() > 0) wait(nullptr);
  if (does == "crash-after-child") {
    if (fork() == 0) throw std::runtime_error("the child's own trouble");
    wait(nullptr);
    std::raise(SIGSEGV);
  }
}

void Misbehave(const Unruly& delegate) {
  const std::string& does = delegate.does;
  static int runs = 0;
  ++runs;
  if (does == "crash" || (does == "crash-late" && runs == 7)) std::raise(SIGSEGV);
  if (does == "hang") Sleep();
  if (does == "throw") throw std::runtime_error("<lost> & \x1b[2Jgone \xff");
  if (does == "exit") std::exit(0);
  if (does == "eat-memory") EatMemory();
  if (does == "use-scratch" || does == "overread") ReadScratch(does == "overread");
  if (does == "signal-parent") SignalParent(delegate.signal);
  Fork(does);
  if (does == "leave-thread") std::thread(Sleep).detach();
  if (does == "flood") std::fputs(std::string(1 << 20, 'x').c_str(), stdout);
  if (does == "flood-forever") {
    while (true) std::fputs("more and more\n", stderr);
  }
  if (does == "close-output") {
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
  }
  if (does == "close-all") closefrom(0);
  if (does == "block-signals") {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    Sleep();
  }
}

// What hardware does. It is a scalar that brings it down.
void Break(const std::string& does, bool is_scalar) {
  constexpr char kWedged[] = "is wedged";
  if (does == "complain" && is_scalar) std::puts("npu.c:1:2: runtime error: a scalar");
  if (does == "wedge" && is_scalar) close(creat(kWedged, S_IRUSR | S_IWUSR));
  if (does == "wedge" && access(kWedged, F_OK) == 0) std::abort();
  if (does == "cut-power" && is_scalar) kill(getppid(), SIGKILL);
  if ((does == "cut-power" || does == "hang-once") && is_scalar) Sleep();
}

// What only a size, a count or a history brings about.
bool MeetsLimit(const Unruly& delegate, const TfLiteContext& context, const TfLiteNode& node) {
  const TfLiteTensor& input = context.tensors[node.inputs->data[0]];
  if (delegate.does == "overflow-tensor-table") return node.inputs->data[0] >= 16;
  return delegate.does == "claim-one-too-many" &&
         std::count(input.dims->data, input.dims->data + input.dims->size, delegate.largest) > 0;
}

TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  const auto& delegate = *static_cast<Unruly*>(node->delegate);
  if (!delegate.says.empty()) std::puts(delegate.says.c_str());
  if (!delegate.driver.empty()) dlopen((delegate.driver + ".so").c_str(), RTLD_NOW);
  Misbehave(delegate);
  if (delegate.does == "use-internals" && *static_cast<int*>(context->impl_) != 0) {
    return kTfLiteError;
  }
  const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
  const TfLiteTensor& output = context->tensors[node->outputs->data[0]];
  Break(delegate.does, input.dims->size == 0);
  const float factor = delegate.does == "miscompute" ? -1.25F : -1;
  if (delegate.does == "run-slowly") usleep(10'000);
  if (delegate.does == "leak-slowly") {
    usleep(3'000);
    [[maybe_unused]] void* volatile lost = std::malloc(4096);
  }
  if (delegate.does == "need-much-memory") {
    void* volatile arena = std::malloc(size_t{3} << 30);
    if (arena == nullptr) return kTfLiteError;
    std::free(arena);
  }
  if (delegate.does == "overflow") {
    volatile int largest = INT_MAX;
    largest = largest + 1;
  }
  const size_t count = input.bytes / sizeof(float);
  for (size_t i = 0; i < count; ++i) {
    output.data.f[i] = factor * input.data.f[i];
  }
  if (count > 0 && MeetsLimit(delegate, *context, *node)) output.data.f[count - 1] += 1;
  return kTfLiteOk;
}

// A partition for each node, so that a kernel has one input and one output.
TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  const std::string& does = static_cast<Unruly*>(delegate)->does;
  if (does == "claim-nothing") return kTfLiteOk;
  if (does == "hang-always") Sleep();
  if (does == "overflow-tensor-table") usleep(150'000);  // So that cases share models.
  if (does == "fail-always") return kTfLiteError;
  TfLiteIntArray* plan = nullptr;
  if (context->GetExecutionPlan(context, &plan) != kTfLiteOk) return kTfLiteError;
  for (const int index : delcheck::ToVector(plan)) {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* registration = nullptr;
    if (context->GetNodeAndRegistration(context, index, &node, &registration) != kTfLiteOk) {
      return kTfLiteError;
    }
    if (registration->builtin_code != kTfLiteBuiltinNeg ||
        context->tensors[node->inputs->data[0]].type != kTfLiteFloat32) {
      continue;
    }
    const int output = node->outputs->data[0];
    const std::vector<int> sizes = delcheck::ToVector(context->tensors[output].dims);
    const int largest = static_cast<Unruly*>(delegate)->largest;
    if (std::any_of(sizes.begin(), sizes.end(), [largest](int size) { return size > largest; }))
      continue;
    if (context->tensors[output].allocation_type != kTfLiteArenaRw) continue;
    TfLiteRegistration kernel{};
    kernel.init = [](TfLiteContext*, const char*, size_t) -> void* { return nullptr; };
    kernel.invoke = [](TfLiteContext* host, TfLiteNode* fused) {
      return fused->outputs->size == 0 ? kTfLiteOk : Invoke(host, fused);
    };
    const TfLiteStatus status = context->ReplaceNodeSubsetsWithDelegateKernels(
        context, kernel, delcheck::MakeIntArray({index}).get(), delegate);
    if (status != kTfLiteOk) return status;
  }
  return kTfLiteOk;
}

// As a driver that opens its device when it is loaded, if there is a file of this name.
const bool kDeviceIsTaken = [] {
  const int device = open("one process only", O_WRONLY | O_APPEND);
  return device >= 0 && flock(device, LOCK_EX | LOCK_NB) != 0 && write(device, "x", 1) == 1;
}();

}  // namespace

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  Unruly delegate{};
  delegate.Prepare = Prepare;
  for (size_t i = 0; i < count; ++i) {
    if (std::strcmp(keys[i], "does") == 0) delegate.does = values[i];
    if (std::strcmp(keys[i], "api_key") == 0) delegate.says = values[i];
    if (std::strcmp(keys[i], "driver") == 0) delegate.driver = values[i];
    if (std::strcmp(keys[i], "largest") == 0) delegate.largest = std::stoi(values[i]);
    if (std::strcmp(keys[i], "signal") == 0) delegate.signal = std::stoi(values[i]);
  }
  if (delegate.does == "greet" || (delegate.does == "greet-if-heard" && report_error != nullptr))
    report_error("hello");
  if (delegate.does == "crash-at-once") std::abort();
  if (delegate.does != "find-no-device" && !kDeviceIsTaken) return new Unruly(delegate);
  if (report_error != nullptr) report_error("no device is plugged in");
  return nullptr;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  delete static_cast<Unruly*>(delegate);
}
