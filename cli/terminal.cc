#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/text.h"
#include "harness/report/console.h"

namespace delcheck::cli {
namespace {

constexpr char kClearLine[] = "\r\033[K";

std::string Duration(double seconds) {
  if (seconds < 120) return absl::StrFormat("%.0f s", seconds);
  if (seconds < 7200) return absl::StrFormat("%.0f min", seconds / 60);
  return absl::StrFormat("%.1f h", seconds / 3600);
}

class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::optional<double> budget_seconds) : budget_(budget_seconds) {}

  void operator()(const Progress& progress) {
    constexpr double kRefreshSeconds = 0.1;
    // An estimate of the whole run needs the probe to end, and a few cases of each suite.
    constexpr double kSettlingSeconds = 10;
    if (!progress.probing && std::exchange(noticed_in_probe_, false)) {
      next_notice_ = progress.seconds + kSettlingSeconds;
    }
    if (IsSlow(progress) && progress.seconds >= next_notice_) {
      std::cerr << (is_terminal_ ? kClearLine : "") << "delcheck: " << Status(progress)
                << Advice(progress) << "\n";
      next_notice_ = progress.seconds + std::clamp(progress.seconds, 60.0, 600.0);
      noticed_in_probe_ = progress.probing;
    }
    if (!is_terminal_) return;
    if (progress.done == progress.total) {
      std::cerr << kClearLine;
    } else if (progress.seconds - shown_at_ >= kRefreshSeconds) {
      shown_at_ = progress.seconds;
      std::cerr << kClearLine << Status(progress);
    }
  }

 private:
  // A run has thousands of cases, so one that is still probing is slow if its cases are.
  static bool IsSlow(const Progress& progress) {
    // The first few also pay for warming up.
    if (progress.things != nullptr) return progress.seconds > 10 && progress.done < progress.total;
    if (progress.done < 5) return false;
    return progress.seconds_left > 120 || (progress.probing && progress.seconds_per_case > 0.1);
  }

  std::string Status(const Progress& progress) const {
    if (progress.things != nullptr)
      return absl::StrFormat("%d of %d %s", progress.done, progress.total, progress.things);
    double left = progress.seconds_left;
    if (budget_) left = std::max(0.0, *budget_ - progress.seconds);
    if (!progress.probing) left = std::min(left, progress.seconds_left);
    const bool is_lower_bound = progress.probing && !budget_;
    return absl::StrFormat("%s%d of %d cases, %d failed, %s %s left",
                           progress.probing ? "probing: " : "", progress.done, progress.total,
                           progress.failed, is_lower_bound ? "at least" : "about", Duration(left));
  }

  std::string Advice(const Progress& progress) const {
    // Enough for one case of each operator in two types, and a few dozen of the other suites.
    constexpr double kSuggestedCases = 360;
    if (budget_ || progress.seconds_per_case == 0) return "";
    const double minutes = std::ceil(kSuggestedCases * progress.seconds_per_case / 60 - 0.25);
    return absl::StrFormat(". A case takes %.2g s; --budget %.0f runs the most valuable ones",
                           progress.seconds_per_case, 60 * std::max(minutes, 1.0));
  }

  std::optional<double> budget_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  double shown_at_ = 0;
  double next_notice_ = 3;
  bool noticed_in_probe_ = false;
};

}  // namespace

ProgressFunction ProgressLine(std::optional<double> budget_seconds) {
  return ProgressDisplay(budget_seconds);
}

absl::StatusOr<Verdict> Conclude(const Report& report, const std::string& out_dir) {
  std::cout << RenderModels(report.models) << RenderSummary(report, out_dir);
  return VerdictOf(report);
}

absl::StatusOr<Verdict> VerdictOf(const Report& report) {
  if (!report.FoundNoError() && !report.partial) return Verdict::kErrorFound;
  if (const auto why = report.WhyIncomplete())
    return absl::FailedPreconditionError(Printable(*why, 400));
  return Verdict::kNoError;
}

}  // namespace delcheck::cli
