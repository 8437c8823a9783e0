// The cases that a worker on this machine is given at once, and the answers that await their turn.
// See harness/host/outbox.h.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/executor.h"
#include "harness/host/message.h"

namespace delcheck {

// It has room only while the cases are quick and print nothing, which is not so on real hardware.
class Burst : public Pipeline {
 public:
  class Worker {
   public:
    virtual ~Worker() = default;

    // Absent for a case that must run alone.
    virtual std::optional<Message> OrderAhead(const Case& test_case, const Deadline& deadline) = 0;
    // The answers, as far as it got. None if it is not running.
    virtual std::vector<Observation> RunBurst(const Message& request,
                                              const std::vector<std::shared_ptr<const Case>>& cases,
                                              const Deadline& deadline) = 0;
  };

  explicit Burst(Worker& worker) : worker_(worker) {}

  const std::string& device() const override { return no_device_; }
  bool HasRoom() override;
  void SendAhead(const std::shared_ptr<const Case>& test_case, const Deadline& deadline) override;
  bool Holds(const Case& test_case) override;
  const Case* RunAhead() override;

  // Absent if the case has not run.
  std::optional<Observation> Take(const Case& test_case);
  // Of every case, in a burst or not.
  void Learn(const Observation& observation);
  void Forget() { members_.clear(); }

 private:
  struct Member {
    std::weak_ptr<const Case> test_case;
    Observation answer;
  };

  // Those that have been sent since the last RunAhead.
  struct Request {
    std::vector<std::shared_ptr<const Case>> cases;
    std::vector<Bytes> orders;  // Framed.
    size_t bytes = 0;
    bool is_full = false;
    Deadline deadline;
  };

  size_t Capacity() const;
  std::deque<Member>::iterator Find(const Case& test_case);

  Worker& worker_;
  const std::string no_device_;
  Request request_;
  std::deque<Member> members_;  // Those that have run.
  // Of all answers, since a worker tells of each only once, and some may never be wanted.
  std::vector<std::string> untold_libraries_;
  size_t streak_ = 0;  // Of quick and silent cases.
};

}  // namespace delcheck
