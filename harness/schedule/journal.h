// What a run has done so far, kept on disk so that it can go on after a power cut. No case runs
// twice: the probe's results count for the suites, and an earlier sitting's for this one.
//
// The file is text, and only ever appended to:
//
//   delcheck journal 2
//   setting TEXT       What decides the cases and their verdicts.
//   content DIGEST NAME  A file that the results depend on, from here on.
//   boot ID            A sitting starts, in this boot of the machine.
//   start CASE         Or `start-synced`: this line was on the disk before the case ran, and the
//   result JSON        line that closes it was before anything else ran.
//   passed CASE        A result with nothing more to it.
//   end CASE           Closes a start that has no result.
//   shared CASE        It was part of a model that was wrong only as a whole.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "base/files.h"
#include "harness/cases/case_result.h"
#include "harness/cases/executor.h"
#include "harness/schedule/timekeeper.h"

namespace delcheck {

// Safe to use from several threads. Until it is opened, it keeps nothing.
class Journal {
 public:
  using Digests = std::map<std::string, std::string>;  // By name.
  using DigestFunction = std::function<std::string(const std::string& name)>;

  // Whether a run can go on from the file. If not, why its results no longer count, as when a
  // library has changed. Fails for a file that is no journal, or is of other settings.
  // `digest_of` reads what the file names and `contents` lacks.
  static absl::StatusOr<std::optional<std::string>> WhyStale(
      const std::string& path, const std::vector<std::string>& settings, const Digests& contents,
      const DigestFunction& digest_of = FileDigest);

  // Goes on from the file if there is one, which must not be stale.
  absl::Status Open(const std::string& path, const std::vector<std::string>& settings,
                    const Digests& contents);
  void AddContent(const std::string& name, const std::string& digest);
  bool is_open() const { return is_open_; }

  // For cases that no scheduler plans, such as the reducer's. The journal must outlive it.
  std::unique_ptr<Executor> Noting(std::shared_ptr<Executor> inner, const Timekeeper& clock);

  // Syncing takes milliseconds, so it is for slow cases. An unsynced case is suspected only if the
  // machine stayed up, since a power cut loses the last lines.
  void Start(const std::string& id, bool sync);
  // For quick cases that run together. Their lines are written together too, when they start and
  // when the last is closed, so a kill leaves them all suspected.
  void StartAhead(const std::vector<std::string>& ids);
  bool MayStartAhead(const std::string& id) const { return !always_sync_ && !Suspects(id); }
  void End(const std::string& id);
  // Closes the start too. A case that was not run stays to be done.
  void Record(CaseResult result);

  // Each of them passes, so a later sitting has to join them again to see the failure.
  void RecordWrongBatch(const std::vector<std::string>& ids);
  bool WasInWrongBatch(const std::string& id) const { return in_wrong_batch_.count(id) > 0; }

  std::optional<CaseResult> Find(const CaseLabel& label) const;

  // Whether an earlier sitting ended while this case ran. Somebody may just have killed delcheck.
  bool Suspects(const std::string& id) const { return ends_.count(id) > 0; }
  // Whether two did. It must not run again.
  bool Blames(const std::string& id) const { return Suspects(id) && ends_.at(id) > 1; }

 private:
  // From offset `start` up to the first line that a power cut has torn, whose offset it returns.
  size_t Replay(const std::string& text, size_t start);
  bool ReplayLine(const std::string& verb, const std::string& rest);
  void EndSitting(const std::string& next_boot);
  void Close(const std::string& id, const std::string& line);
  void Append(const std::string& line, bool sync);
  void Flush();

  mutable std::mutex mutex_;
  std::atomic<bool> is_open_ = false;
  Descriptor file_;
  std::string boot_;
  bool always_sync_ = false;  // A power cut has left nobody to blame, and the next one must.
  std::map<std::string, bool> running_;  // With whether the start was synced.
  std::set<std::string> ahead_;          // Those of them that StartAhead began.
  std::string unwritten_;
  std::map<std::string, int> ends_;       // How many sittings ended while each ran.
  std::set<std::string> in_wrong_batch_;  // Of an earlier sitting.
  std::unordered_map<std::string, CaseResult> results_;
};

}  // namespace delcheck
