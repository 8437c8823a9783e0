#include "cli/terminal.h"

#include <unistd.h>

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "harness/findings/text.h"
#include "harness/report/console.h"
#include "harness/report/report_files.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::cli {

std::function<void(const Progress&)> ProgressLine() {
  if (isatty(STDERR_FILENO) == 0) return nullptr;
  return [shown_at = 0.0](const Progress& progress) mutable {
    constexpr double kRefreshSeconds = 0.1;
    constexpr char kClearLine[] = "\r\033[K";
    if (progress.done == progress.total) {
      std::cerr << kClearLine;
    } else if (std::abs(progress.seconds - shown_at) >= kRefreshSeconds) {
      shown_at = progress.seconds;
      const auto left = static_cast<double>(progress.total - progress.done);
      std::cerr << absl::StrFormat("%s%d of %d cases, %d failed, about %.0f s left", kClearLine,
                                   progress.done, progress.total, progress.failed,
                                   progress.seconds * left / static_cast<double>(progress.done));
    }
  };
}

absl::StatusOr<Verdict> Conclude(const Report& report, const std::string& out_dir) {
  DELCHECK_RETURN_IF_ERROR(WriteReportFiles(report, out_dir));
  std::cout << RenderSummary(report, out_dir);
  if (report.partial) return absl::CancelledError("interrupted; the report is partial");
  return report.Passed() ? Verdict::kNoError : Verdict::kErrorFound;
}

}  // namespace delcheck::cli
