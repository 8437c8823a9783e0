#include "harness/execute/masking.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace delcheck {
namespace {

class MaskingExecutor : public ExecutorWrapper {
 public:
  MaskingExecutor(Secrets secrets, std::unique_ptr<Executor> inner)
      : ExecutorWrapper(std::move(inner)), secrets_(std::move(secrets)) {}

  absl::StatusOr<Observation> Start(double budget_seconds) override {
    absl::StatusOr<Observation> started = inner().Start(budget_seconds);
    if (started.ok()) return Masked(*std::move(started));
    return absl::Status(started.status().code(),
                        secrets_.Mask(std::string(started.status().message())));
  }

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    return Masked(inner().Run(test_case, deadline));
  }

 private:
  Observation Masked(Observation observation) const {
    std::vector<std::string*> texts = {&observation.log};
    for (std::string& note : observation.notes) texts.push_back(&note);
    for (Finding& finding : observation.findings)
      texts.insert(texts.end(), {&finding.message, &finding.detail});
    if (observation.gap)
      texts.insert(texts.end(), {&observation.gap->why, &observation.gap->example});
    for (std::string* text : texts) *text = secrets_.Mask(*text);
    return observation;
  }

  const Secrets secrets_;
};

}  // namespace

std::unique_ptr<Executor> Masking(Secrets secrets, std::unique_ptr<Executor> inner) {
  if (secrets.empty()) return inner;
  return std::make_unique<MaskingExecutor>(std::move(secrets), std::move(inner));
}

}  // namespace delcheck
