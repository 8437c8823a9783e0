#include "harness/report/report_files.h"

#include "harness/report/junit.h"
#include "harness/report/page.h"
#include "harness/report/report_json.h"
#include "interpreter_shim/model/files.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {

absl::Status WriteReportFiles(const Report& report, const std::string& out_dir) {
  DELCHECK_RETURN_IF_ERROR(WriteFile(out_dir + "/junit.xml", RenderJUnit(report)));
  DELCHECK_RETURN_IF_ERROR(WriteFile(out_dir + "/report.html", RenderPage(report)));
  return WriteFile(out_dir + "/report.json", RenderJson(report));
}

}  // namespace delcheck
