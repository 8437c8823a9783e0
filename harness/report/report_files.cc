#include "harness/report/report_files.h"

#include "base/files.h"
#include "base/status_macros.h"
#include "harness/report/junit.h"
#include "harness/report/page.h"
#include "harness/report/report_json.h"

namespace delcheck {

absl::Status WriteReportFiles(const Report& report, const std::string& out_dir) {
  DELCHECK_RETURN_IF_ERROR(WriteFile(out_dir + "/junit.xml", RenderJUnit(report)));
  DELCHECK_RETURN_IF_ERROR(WriteFile(out_dir + "/report.html", RenderPage(report)));
  return WriteFile(out_dir + "/report.json", RenderJson(report));
}

}  // namespace delcheck
