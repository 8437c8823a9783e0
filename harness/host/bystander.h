// Another instance of the delegate under test in the same process, as when an application has two
// models. Nothing watches it, and its results do not count: the question is what it does to the
// first.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "absl/status/statusor.h"
#include "harness/host/play_steps.h"

namespace delcheck {

class Bystander {
 public:
  Bystander(const Case& test_case, const SlotFactory& create_delegate)
      : case_(test_case), create_delegate_(create_delegate) {}
  ~Bystander() { Stop(); }

  // Returns once it has run, or false if the delegate refused. An error is the host's.
  absl::StatusOr<bool> Play(const Step& step);
  void Stop();

 private:
  // Runs the model, and again as long as `again` says so.
  bool Run(const Model& model, int input_set, const std::function<bool()>& again) const;

  const Case& case_;
  const SlotFactory& create_delegate_;
  std::atomic<bool> stops_ = false;
  std::thread thread_;
};

}  // namespace delcheck
