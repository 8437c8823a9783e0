#include "harness/execute/hosts.h"

#include <cstdlib>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/execute/board/boards.h"
#include "harness/execute/child_process.h"
#include "harness/execute/litert_script.h"
#include "harness/execute/micro/micro_executor.h"
#include "harness/execute/worker_executor.h"
#include "harness/host/accelerator.h"
#include "harness/host/message.h"

namespace delcheck {
namespace {

using Kind = Step::Kind;

std::unique_ptr<Executor> OpenShim(const RunConfig& config, const Abilities& can) {
  Command command{{WorkerProgram(config), kWorkerArgument}};
  // A program that runs under an emulator cannot start another of its kind without it.
  if (const char* launcher = std::getenv("DELCHECK_WORKER_LAUNCHER")) {
    command.arguments.insert(command.arguments.begin(),
                             {"sh", "-c", absl::StrCat("exec ", launcher, R"( "$0" "$1")")});
  }
  // Blocks in malloc's per-thread cache would count as in use, and blur the search for leaks. And
  // malloc fills what it hands out and takes back, so a delegate cannot live on lucky zeros.
  if (!config.timed) {
    command.AppendToVariable("GLIBC_TUNABLES",
                             "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165");
  }
  return MakeWorkerExecutor(std::move(command), config, can, /*takes_bursts=*/true);
}

// What the Python worker is to put under test.
constexpr char kPlugin[] = "plugin";
constexpr char kReferenceKernels[] = "reference-kernels";
constexpr char kOptimizedKernels[] = "optimized-kernels";
constexpr char kDefaultDelegate[] = "default-delegate";

template <const char* Subject>
std::unique_ptr<Executor> OpenLiteRt(const RunConfig& config, const Abilities& can) {
  return MakeWorkerExecutor(PythonWorker(config.python, "litert_worker", Subject), config, can);
}

Abilities OfLiteRt(bool cpu_is_trusted, bool built_in) {
  return {{Kind::kReleaseMemory, Kind::kSwapBuffers, Kind::kKeepOnDevice, Kind::kRunOtherWeights,
           Kind::kRunAlongside},
          /*neighbours=*/true,
          /*fails_calls=*/false,
          /*has_watcher=*/false,
          cpu_is_trusted,
          built_in,
          "the real runtime's Python interface cannot release memory, swap buffers, leave outputs "
          "on the device, run a second instance, fail a host call or measure leaks",
          /*falls_back=*/true,
          /*maps_files=*/true};
}

Abilities OfShim() {
  Abilities can;
  can.maps_files = true;
  return can;
}

// The same for the worker that uses the compiled-model interface.
constexpr char kAccelerator[] = "accelerator";
constexpr char kNpu[] = "npu";

template <const char* Subject>
std::unique_ptr<Executor> OpenCompiledModels(const RunConfig& config, const Abilities& can) {
  return MakeWorkerExecutor(PythonWorker(config.python, "compiled_model_worker", Subject), config,
                            can);
}

Abilities OfCompiledModels(bool built_in) {
  Abilities can = OfLiteRt(/*cpu_is_trusted=*/false, built_in);
  can.maps_files = false;
  can.lacks_steps.erase(Kind::kSwapBuffers);
  can.lacks_steps.insert({Kind::kRemoveDelegates, Kind::kInvokeWithFallback});
  // A plugin has compiled for the shapes in the file, and the runtime does not ask it again.
  if (built_in) can.lacks_steps.insert(Kind::kResize);
  can.limit =
      "the real runtime's compiled-model interface cannot remove a delegate, release memory, leave "
      "outputs on the device, run a second instance, fail a host call, measure leaks or resize "
      "what a plugin has compiled";
  return can;
}

// An accelerator takes LiteRT's functions from --python on any host, and in the real runtime it
// has an interface of its own.
void FitToAccelerators(const RunConfig& config, HostInfo& host) {
  const auto is_accelerator = [](const DelegateSpec& spec) {
    return IsAccelerator(spec, spec.name);
  };
  const bool is_subject = !host.can.built_in && is_accelerator(config.delegate);
  if (is_subject && host.open == OpenLiteRt<kPlugin>) {
    host.open = OpenCompiledModels<kAccelerator>;
    host.can = OfCompiledModels(/*built_in=*/false);
  }
  host.needs_python |= is_subject || (config.partner && is_accelerator(*config.partner));
}

std::string Names(bool built_in) {
  std::vector<std::string> names;
  for (const HostInfo& host : AllHosts()) {
    if (host.can.built_in == built_in) names.emplace_back(host.name);
  }
  return absl::StrJoin(names, built_in ? ", " : " or ");
}

}  // namespace

std::vector<HostInfo>& AllHosts() {
  static auto* const hosts = new std::vector<HostInfo>{
      {"shim", "shim", OfShim(), OpenShim, MakeInProcessExecutor, false, false, true},
      {"litert", "litert", OfLiteRt(false, false), OpenLiteRt<kPlugin>, nullptr, true},
      {"litert:reference", "litert", OfLiteRt(true, true), OpenLiteRt<kReferenceKernels>, nullptr,
       true},
      {kRealCpuKernels, "litert", OfLiteRt(true, true), OpenLiteRt<kOptimizedKernels>, nullptr,
       true},
      {"litert:xnnpack", "litert", OfLiteRt(false, true), OpenLiteRt<kDefaultDelegate>, nullptr,
       true},
      {"micro:python", "micro", OfMicro(), OpenMicroPython, nullptr, true},
      {"micro:command", "micro", OfMicro(), OpenMicroCommand, nullptr, false, true},
      {"litert:npu", "litert", OfCompiledModels(true), OpenCompiledModels<kNpu>, nullptr, true},
  };
  return *hosts;
}

absl::StatusOr<HostInfo> ChooseHost(const RunConfig& config) {
  const std::vector<HostInfo>& hosts = AllHosts();
  const std::string& delegate = config.delegate.name;
  auto host = absl::c_find_if(hosts, [&](const HostInfo& each) {
    return !each.can.built_in && absl::EqualsIgnoreCase(config.host, each.name);
  });
  if (host == hosts.end())
    return InvalidInput("--host is ", Names(false), ", not '", config.host, "'");

  if (delegate != kBundledAccelerator && absl::c_any_of(hosts, [&](const HostInfo& each) {
        return absl::StartsWith(delegate, absl::StrCat(each.runtime, ":"));
      })) {
    host = absl::c_find_if(hosts, [&](const HostInfo& each) { return delegate == each.name; });
    if (host == hosts.end()) {
      return InvalidInput("cannot load ", delegate, ": the real runtime offers ", Names(true), ", ",
                          kBundledAccelerator);
    }
  }
  HostInfo chosen = *host;
  FitToAccelerators(config, chosen);
  DELCHECK_RETURN_IF_ERROR(CheckDevices(config, chosen));
  if (config.in_process) chosen.open = chosen.open_in_process;
  if (chosen.open == nullptr)
    return InvalidInput("only the shim can run in delcheck's own process");
  return chosen;
}

absl::StatusOr<HostInfo> ChooseRealRuntime(const DelegateSpec& delegate) {
  RunConfig config{delegate};
  config.host = "litert";
  absl::StatusOr<HostInfo> host = ChooseHost(config);
  if (!host.ok() || host->runtime == config.host) return host;
  return InvalidInput(delegate.name, " is no part of LiteRT; use `delcheck replay`");
}

}  // namespace delcheck
