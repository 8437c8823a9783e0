#include "harness/report/report_files.h"

#include "harness/report/report_json.h"
#include "interpreter_shim/model/files.h"

namespace delcheck {

absl::Status WriteReportFiles(const Report& report, const std::string& out_dir) {
  return WriteFile(out_dir + "/report.json", RenderJson(report));
}

}  // namespace delcheck
