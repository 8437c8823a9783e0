#include "harness/execute/burst.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "harness/host/outbox.h"

namespace delcheck {
namespace {

// More gain nothing.
constexpr size_t kMostCases = 64;
constexpr size_t kMostBytes = 256 << 10;

}  // namespace

size_t Burst::Capacity() const { return std::min(streak_ / 2, kMostCases); }

std::deque<Burst::Member>::iterator Burst::Find(const Case& test_case) {
  return absl::c_find_if(members_, [&test_case](const Member& member) {
    return member.test_case.lock().get() == &test_case;
  });
}

bool Burst::HasRoom() {
  while (!members_.empty() && members_.front().test_case.expired()) members_.pop_front();
  return members_.empty() && !request_.is_full && request_.cases.size() < Capacity();
}

void Burst::SendAhead(const std::shared_ptr<const Case>& test_case, const Deadline& deadline) {
  const std::optional<Message> order = worker_.OrderAhead(*test_case, deadline);
  if (order) {
    request_.cases.push_back(test_case);
    request_.bytes += request_.orders.emplace_back(Frame(*order)).size();
    request_.deadline = deadline;
  }
  request_.is_full = !order || request_.bytes >= kMostBytes;
}

bool Burst::Holds(const Case& test_case) { return Find(test_case) != members_.end(); }

// What the worker does not get to is forgotten, since a death or a slow case changes how to run it.
const Case* Burst::RunAhead() {
  Request request = std::exchange(request_, {});
  if (request.cases.empty()) return nullptr;
  std::vector<Observation> answers =
      worker_.RunBurst(EncodeBurst(std::move(request.orders)), request.cases, request.deadline);
  if (answers.size() < request.cases.size()) streak_ = answers.size();
  const Case* fatal = nullptr;
  for (size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].worker_died) fatal = request.cases[i].get();
    absl::c_move(answers[i].libraries, std::back_inserter(untold_libraries_));
    members_.push_back({request.cases[i], std::move(answers[i])});
  }
  return fatal;
}

std::optional<Observation> Burst::Take(const Case& test_case) {
  const auto member = Find(test_case);
  if (member == members_.end()) return std::nullopt;
  Observation answer = std::move(member->answer);
  members_.erase(member);
  answer.libraries = std::exchange(untold_libraries_, {});
  return answer;
}

void Burst::Learn(const Observation& observation) {
  const bool is_calm = observation.seconds < kQuickCaseSeconds && observation.log.empty() &&
                       !observation.worker_died;
  streak_ = is_calm ? streak_ + 1 : Capacity();
}

}  // namespace delcheck
