// Watches what the delegate under test does to its host, from behind the shim's two seams.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/cases/observation.h"
#include "harness/host/watch/data_watch.h"
#include "harness/host/watch/guarded_allocator.h"
#include "harness/host/watch/record_watch.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

class Watcher : public Observer {
 public:
  using IsSubject = std::function<bool(const TfLiteDelegate*)>;
  using OnFinding = std::function<void(const Finding&)>;

  // Passes every call on to `next`, and writes what it finds into `observation`. `on_finding` hears
  // of each finding at once.
  Watcher(const Case& test_case, Observer& next, IsSubject is_subject, OnFinding on_finding,
          Observation& observation);

  GuardedAllocator& allocator() { return allocator_; }

  bool BeforeHostCall(const HostCall& call) override;
  void AfterHostCall(const HostCall& call, TfLiteStatus status) override;
  void BeforeDelegateCall(const DelegateCall& call) override;
  void AfterDelegateCall(const DelegateCall& call, TfLiteStatus status) override;
  void OnMessage(const std::string& message) override { next_.OnMessage(message); }

 private:
  struct OpenCall {
    bool by_subject = false;
    std::optional<RecordWatch> records;
    std::optional<DataWatch> data;
  };

  void NoteAllocatedTensors(const TfLiteContext& context);
  std::vector<int> OutdatedTensors(const DelegateCall& invoke);
  void Report(const std::vector<Finding>& findings);

  Observer& next_;
  const IsSubject is_subject_;
  const OnFinding on_finding_;
  Observation& observation_;
  GuardedAllocator allocator_;
  std::vector<OpenCall> open_calls_;
  // The tensors that had memory when the delegate was last applied.
  std::map<const TfLiteContext*, std::set<int>> allocated_;
};

}  // namespace delcheck
