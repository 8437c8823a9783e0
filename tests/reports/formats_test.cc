// report.json, junit.xml and report.html, the last in a real browser.
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "harness/judge/case_judge.h"
#include "harness/report/junit.h"
#include "harness/report/page.h"
#include "harness/report/report_json.h"
#include "harness/triage/illustrate.h"
#include "nlohmann/json.hpp"
#include "pugixml.hpp"
#include "tests/reports/browser_test_util.h"
#include "tests/reports/sample_test_util.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(ReportJsonTest, ReadsBackAllThatItWrote) {
  const Report report = SampleReport(absl::StrCat(kMarkup, "\xff\x01é"));
  ASSERT_OK_AND_ASSIGN(const Report read, ParseReport(RenderJson(report)));
  EXPECT_EQ(RenderJson(read), RenderJson(report));
  EXPECT_EQ(RenderPage(read), RenderPage(report));
  EXPECT_EQ(RenderJUnit(read), RenderJUnit(report));
  EXPECT_EQ(read.settings.seed, report.settings.seed);
  EXPECT_EQ(read.findings[0].finding.step, 3);
  EXPECT_EQ(read.findings[0].finding.mismatch.value().lowest, -1e-300);
  EXPECT_TRUE(std::isinf(read.models[0].nodes[2].error_share.value()));
}

TEST(ReportJsonTest, NamesWhatIsMalformed) {
  const auto error = [](const char* pointer, const nlohmann::json& value) {
    nlohmann::json report = nlohmann::json::parse(RenderJson(SampleReport("a")));
    report[nlohmann::json::json_pointer(pointer)] = value;
    return ErrorOf(ParseReport(report.dump()));
  };
  EXPECT_THAT(error("/format", 2), HasSubstr("it has format 2"));
  EXPECT_THAT(error("/findings", nullptr), HasSubstr("'findings' should be a list"));
  EXPECT_THAT(error("/findings/0/rule", "new.rule"),
              HasSubstr("'findings[0].rule' should be a name"));
  EXPECT_THAT(error("/summary/passed", -1), HasSubstr("'summary.passed' should be a count"));
  EXPECT_THAT(error("/models/0/nodes/0/index", 1e12), HasSubstr("'models[0].nodes[0].index'"));
  EXPECT_THAT(ErrorOf(ParseReport("{\"format\": 1, ")), HasSubstr("not JSON"));
  EXPECT_THAT(ErrorOf(ParseReport("[]")), HasSubstr("states no format"));
}

TEST(IllustrateTest, ShowsThePartitionsAndWhereTheErrorsLie) {
  const Shape shape = {1, 2, 64, 3};
  Graph graph;
  graph.tensors.resize(3);
  for (Tensor& tensor : graph.tensors) tensor.shape = shape;
  graph.nodes = {{kTfLiteBuiltinNeg, {0}, {1}}, {kTfLiteBuiltinNeg, {1}, {2}}};
  graph.inputs = {0};
  graph.outputs = {2};
  std::vector<double> values(ElementCount(shape), 1);
  const Case test_case = {{},
                          {{graph}},
                          {{MakeArray(kTfLiteFloat32, shape, values)}},
                          {Step::Apply(), Step::Invoke(0)}};
  values.back() = 5;
  Observation observation;
  observation.steps.resize(2);
  observation.steps[0].claims = {{kSubjectSlot, 0, {1}}};
  observation.steps[1].outputs = {MakeArray(kTfLiteFloat32, shape, values)};

  const Finding finding = JudgeCase(test_case, observation, {}).findings.at(0);
  const GraphSketch sketch = SketchCase(test_case, observation, finding).value_or(GraphSketch());
  ASSERT_EQ(sketch.nodes.size(), 2);
  EXPECT_EQ(sketch.nodes[0].partition, std::nullopt);
  EXPECT_EQ(sketch.nodes[1].partition, 0);
  EXPECT_TRUE(sketch.tensors[2].wrong);
  const ErrorMap map = LocateErrors(test_case, observation, {}, finding).value_or(ErrorMap());
  ASSERT_EQ(map.along_axes.size(), 4);
  EXPECT_THAT(map.along_axes[1], testing::ElementsAre(0, 1));
  EXPECT_THAT(map.along_axes[3], testing::ElementsAre(0, 0, 1));
  // Two pixels share a bin, so one of its six elements is wrong.
  std::vector<int> last_row(32);
  last_row.back() = 17;
  EXPECT_THAT(map.grid, testing::ElementsAre(std::vector<int>(32), last_row));
}

TEST(PageTest, DrawsAnInconsistentSketchWithoutHarm) {
  Report report = SampleReport("a");
  report.findings[0].graph = {{{"only"}}, {{"LOOP", "", {0, 99}, {0, 77}}}, {0, 1000}};
  report.findings[0].error_map = {{}, {{}, {999}}, {{1, 2, 3}, {}}, 50};
  EXPECT_THAT(RenderPage(report), HasSubstr(">LOOP<"));
}

TEST(JUnitTest, KeepsAnyBytesAsLegalText) {
  const std::string bytes("\0\x1b\xff\xED\xA0\x80\xEF\xBF\xBF", 9);
  const std::string xml = RenderJUnit(SampleReport(absl::StrCat(kMarkup, bytes, "é")));
  for (const char illegal : {'\0', '\x1b', '\xff', '\xED'}) EXPECT_EQ(xml.find(illegal), xml.npos);
  EXPECT_THAT(xml, Not(HasSubstr("\xEF\xBF\xBF")));
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(xml.c_str()));
  const std::string message =
      document.select_node("//*[@name='delcheck.findings']//failure/@message").attribute().value();
  EXPECT_THAT(message, testing::StartsWith(absl::StrCat(kMarkup, "\uFFFD")));
  EXPECT_THAT(message, testing::EndsWith("\uFFFDé"));
}

TEST(JUnitTest, FailsJustWhenTheRunDoes) {
  const auto failures = [](const Report& report) {
    pugi::xml_document document;
    document.load_string(RenderJUnit(report).c_str());
    const pugi::xml_node root = document.child("testsuites");
    EXPECT_EQ(root.attribute("tests").as_int(), document.select_nodes("//testcase").size());
    EXPECT_EQ(root.attribute("failures").as_int(), document.select_nodes("//failure").size());
    return root.attribute("failures").as_int() + root.attribute("errors").as_int();
  };
  Report report = SampleReport("a");
  EXPECT_EQ(failures(report), 4);
  report.stale_entries = report.lost_claims = report.grown_errors = {};
  EXPECT_EQ(failures(report), 1);
  report.findings[0].finding.severity = Severity::kWarning;
  EXPECT_EQ(failures(report), 1);  // It is incomplete.
  report.gaps.front().reason = "accepted";
  EXPECT_EQ(failures(report), 0);
  report.settings.warnings_are_errors = true;
  EXPECT_EQ(failures(report), 1);
  report.settings.warnings_are_errors = false;
  report.partial = true;
  EXPECT_EQ(failures(report), 1);
}

TEST_F(BrowserTest, ShowsMarkupAsTextAndDrawsTheFigures) {
  const nlohmann::json seen = Inspect(RenderPage(SampleReport(kMarkup)), R"js({
    protocols: all('a').map(link => link.protocol),
    message: page.querySelector('article p').textContent,
    tooltips: all('svg title').map(title => title.textContent),
    boxes: all('rect.box').filter(box => box.getBoundingClientRect().width > 0).length,
    red: all('rect.bad').filter(box => box.getBoundingClientRect().width > 0)
        .map(rect => getComputedStyle(rect).fill),
    headings: all('h2').map(heading => heading.textContent),
  })js");

  using Texts = std::vector<std::string>;
  EXPECT_EQ(seen["foreign"], 0);
  EXPECT_EQ(seen["protocols"].get<Texts>(), Texts{"file:"});
  EXPECT_EQ(seen["message"], kMarkup);
  EXPECT_THAT(seen["tooltips"].get<Texts>(), testing::Contains("<b>w</b>\nint8 2"));
  EXPECT_EQ(seen["boxes"], 5);
  // Three cells of the error map, and the bar of the wrong layer.
  EXPECT_EQ(seen["red"].get<Texts>(), Texts(4, "rgb(194, 47, 47)"));
  EXPECT_EQ(seen["headings"].get<Texts>(),
            (Texts{absl::StrCat("Against ", kMarkup), "Findings", "Baseline", kMarkup, "Suites",
                   "Support matrix"}));
  EXPECT_EQ(seen["overflow"], 0);
}

}  // namespace
}  // namespace delcheck
