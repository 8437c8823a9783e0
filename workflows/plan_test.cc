#include "workflows/plan.h"

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/memory/buffer_table.h"
#include "interpreter_shim/model/tflite_file.h"
#include "testing/plan_matchers.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr char kHeader[] = "id,lower,upper,size\n";

std::string TextOf(const std::string& path) {
  const Bytes bytes = ReadFile(path).value();
  return {bytes.begin(), bytes.end()};
}

std::string FileOf(Model model, const std::vector<int32_t>& offline_plan) {
  if (!offline_plan.empty()) {
    Bytes& entry = model.metadata[kOfflinePlanKey];
    entry.resize(offline_plan.size() * sizeof(int32_t));
    std::memcpy(entry.data(), offline_plan.data(), entry.size());
  }
  const Bytes file = SerializeModel(model);
  return {file.begin(), file.end()};
}

// Two ADD nodes in a row, on tensors of 16 bytes.
std::string ModelFile(const std::vector<int32_t>& offline_plan = {}) {
  Tensor tensor;
  tensor.shape = {4};
  const std::vector<Node> nodes = {{kTfLiteBuiltinAdd, {0, 0}, {1}},
                                   {kTfLiteBuiltinAdd, {1, 1}, {2}}};
  return FileOf({{{"", {tensor, tensor, tensor}, nodes, {0}, {2}}}}, offline_plan);
}

// As Vela leaves a model: a compiled node with a scratch tensor of 256 bytes, at offset 0, makes
// tensor 2 from the inputs 0 and 1. An ADD of 1 and 2 on the CPU makes tensor 3.
std::string CompiledModelFile(const std::vector<int32_t>& offsets) {
  std::vector<Tensor> tensors(4, {{kTfLiteFloat32, {4}}});
  tensors.push_back({{kTfLiteUInt8, {256}}});
  const std::vector<Node> nodes = {{kTfLiteBuiltinCustom, {4, 4, 0, 1}, {2}, {}, 1, {}, "ethos-u"},
                                   {kTfLiteBuiltinAdd, {1, 2}, {3}}};
  return FileOf({{{"", tensors, nodes, {0, 1}, {3}}}},
                {0, 1, 5, offsets[0], offsets[1], offsets[2], offsets[3], 0});
}

class PlanFileTest : public testing::Test {
 protected:
  absl::StatusOr<PlanOutcome> Plan(const std::string& contents) {
    EXPECT_OK(WriteFile(request_.path, contents));
    return PlanFile(request_);
  }

  // plan.csv, or the error.
  std::string Csv(const std::string& contents) {
    const auto outcome = Plan(contents);
    return outcome.ok() ? TextOf(folder_ / "plan.csv") : ErrorOf(outcome);
  }

  std::string Rows(const std::string& rows) { return Csv(kHeader + rows); }

  ScratchDir folder_;
  PlanRequest request_{folder_ / "input", "best", 0, folder_.path()};
};

TEST_F(PlanFileTest, ReadsTablesAsPeopleSaveThem) {
  for (const char* text :
       {"id,lower,upper,size\n007,0,2,8\nb,1,3,4\nc,2,4,8\n",
        "\xEF\xBB\xBFID,Lower,Upper,Size\r\n007,0,2,8\r\n\r\nb,1,3,4\r\nc,2,4,8",
        "My \"buffers\n\nid;lower;upper;size;\n007;0;2;8,0;\n;;;\nb;1;3;4\nc;2;4;8\n",
        "\"id\"\t lower\tupper\tsize\r\"007\"\t0\t2\t8.0\r b \t1\t3\t4\rc\t2\t4\t8\r"}) {
    EXPECT_EQ(Csv(text), "id,lower,upper,size,offset\n007,0,2,8,0\nb,1,3,4,8\nc,2,4,8,0\n");
  }
}

TEST_F(PlanFileTest, OtherColumnsAreKeptAndTextStaysText) {
  EXPECT_EQ(Csv("size,note,id,upper,lower\n8,\"a,\"\"b\"\"\nc\",=1+1,1,0\n8,,-5,2,1\n"),
            "size,note,id,upper,lower,offset\n8,\"a,\"\"b\"\"\nc\",'=1+1,1,0,0\n8,,-5,2,1,0\n");
}

TEST(BufferTableTest, RefusesAHeaderOfVeryManyColumns) {
  EXPECT_THAT(ErrorOf(ParseBufferTable(std::string(61, ',') + kHeader)),
              HasSubstr("more than 64 columns"));
}

TEST_F(PlanFileTest, TimesMayTakeAllOf64Bits) {
  EXPECT_THAT(Rows("a,-9223372036854775808,4294967297,8\nb,4294967296,9223372036854775807,4\n"),
              HasSubstr(",4,8\n"));
}

TEST_F(PlanFileTest, AnErrorNamesTheLineAndWritesNothing) {
  EXPECT_THAT(Csv(""), HasSubstr("neither a .tflite model nor a CSV"));
  EXPECT_THAT(Csv("\xFF\xFEi"), HasSubstr("UTF-16"));
  EXPECT_THAT(Csv("id,lower,size\n"), HasSubstr("line 1: the header lacks the column upper"));
  EXPECT_THAT(Csv("id,lower,upper,size,Size\n"), HasSubstr("two columns are called size"));
  EXPECT_THAT(Rows("a,0,1\n"), HasSubstr("line 2: size is empty"));
  EXPECT_THAT(Rows("a,0,1,1,024\n"), HasSubstr("line 2: it has 5 cells"));
  EXPECT_THAT(Rows("a,0,1,1.000\n"), HasSubstr("size is '1.000'"));
  EXPECT_THAT(Rows("a,0,1,-8\n"), HasSubstr("size is -8, but must be from 0"));
  EXPECT_THAT(Rows("a,0,1,9223372036854775807\n"), HasSubstr("from 0 to 1099511627776"));
  EXPECT_THAT(Rows("\na,3,3,8\n"), HasSubstr("line 3: upper (3) must be above lower (3)"));
  EXPECT_THAT(Rows("a,0,1,8\na,0,1,8\n"), HasSubstr("the id 'a' is on line 2 too"));
  EXPECT_THAT(Rows("\"a,0,1,8\n"), HasSubstr("line 2: a quote is never closed"));
  EXPECT_THAT(Rows("a,0,1,8\nb,1,2,4\nTotal,1,3,12\n"), HasSubstr("line 4: this row adds up"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "plan.csv"));
}

TEST_F(PlanFileTest, RefusesBadFlagsAndWorkPastItsLimits) {
  std::string crowd;
  for (int id = 0; id < 15'000; ++id) absl::StrAppend(&crowd, id, ",", id, ",", id + 1, ",8\n");
  request_.strategy = "mincostflow";
  EXPECT_THAT(Rows(crowd), HasSubstr("mincostflow takes at most 1500 buffers"));
  crowd.clear();
  for (int id = 0; id < 15'000; ++id) absl::StrAppend(&crowd, id, ",0,1,8\n");
  EXPECT_THAT(Rows(crowd), HasSubstr("112492500 pairs of buffers are live together"));
  request_.strategy = "first_fit";
  EXPECT_THAT(Rows(""), HasSubstr("no strategy 'first_fit'; choose from naive"));
  request_.alignment = 48;
  EXPECT_THAT(Rows(""), HasSubstr("power of two"));
}

TEST_F(PlanFileTest, ChecksAndReplacesAnOffsetColumn) {
  ASSERT_OK_AND_ASSIGN(const auto outcome,
                       Plan("id,offset,lower,upper,size\na,0,0,2,8\nb,4,1,3,4\n"));
  EXPECT_TRUE(outcome.file_has_faulty_plan);
  EXPECT_THAT(outcome.summary, ContainsRegex("b .* overlaps a "));
  const std::string written = TextOf(folder_ / "plan.csv");
  EXPECT_EQ(written, "id,lower,upper,size,offset\na,0,2,8,0\nb,1,3,4,8\n");
  EXPECT_FALSE(Plan(written)->file_has_faulty_plan);
}

TEST_F(PlanFileTest, AModelGetsEachStrategysSizeAndTheArenasRecord) {
  ASSERT_OK_AND_ASSIGN(const auto outcome, Plan(ModelFile()));
  EXPECT_THAT(outcome.summary, ContainsRegex("lower bound +128\nnaive +192 +50.0%"));
  EXPECT_THAT(outcome.summary, ContainsRegex("eval tensors +3 +72 +72"));
  EXPECT_EQ(TextOf(folder_ / "plan.csv"),
            "id,lower,upper,size,offset\ns0_t0,0,2,64,0\ns0_t1,1,3,64,64\ns0_t2,2,3,64,0\n");
}

TEST_F(PlanFileTest, ChecksAModelsOfflinePlan) {
  ASSERT_OK_AND_ASSIGN(const auto good, Plan(ModelFile({1, 0, 3, 0, 16, 0})));
  EXPECT_FALSE(good.file_has_faulty_plan);
  EXPECT_THAT(good.summary, HasSubstr("The offline plan is valid: 32 bytes, 0.0% above"));
  ASSERT_OK_AND_ASSIGN(const auto bad, Plan(ModelFile({1, 0, 3, 0, 16, 16})));
  EXPECT_TRUE(bad.file_has_faulty_plan);
  EXPECT_THAT(bad.summary, ContainsRegex("s0_t2 .* overlaps s0_t1"));
  EXPECT_THAT(Csv(ModelFile({1, 0, 2, 0, 16})), HasSubstr("counts 2 tensors"));
}

TEST_F(PlanFileTest, ACompiledNodesTensorsLieInsideItsScratchAndCountOnce) {
  ASSERT_OK_AND_ASSIGN(const auto outcome, Plan(CompiledModelFile({0, 16, 0, 32})));
  EXPECT_FALSE(outcome.file_has_faulty_plan);
  EXPECT_THAT(outcome.summary, ContainsRegex("lower bound +256\n"));
  EXPECT_THAT(outcome.summary, HasSubstr("valid: 256 bytes, 0.0% above the lower bound of 256"));
  EXPECT_EQ(Csv(CompiledModelFile({0, 16, 0, -1})),
            "id,lower,upper,size,offset\ns0_t4,0,3,256,0\ns0_t3,2,3,64,256\n");
}

TEST_F(PlanFileTest, TensorsInsideAScratchTensorMustStillBeApart) {
  EXPECT_THAT(Plan(CompiledModelFile({0, 0, 16, 32}))->summary,
              ContainsRegex("s0_t1 .* overlaps s0_t0"));
  EXPECT_THAT(Plan(CompiledModelFile({0, 16, 16, 32}))->summary,
              ContainsRegex("s0_t2 .* overlaps s0_t1"));
  EXPECT_THAT(Plan(CompiledModelFile({0, 16, 0, 0}))->summary,
              ContainsRegex("s0_t3 .* overlaps s0_t2"));
}

TEST(MiniMallocTest, BestFitsEveryInstanceIntoItsCapacity) {
  SKIP_WITHOUT_SHARED_DIR();
  const std::string folder = SharedDir() + "/minimalloc/";
  std::ifstream expected(folder + "expected.tsv");
  std::string file;
  std::getline(expected, file);
  int instances = 0;
  for (size_t count = 0, capacity = 0, bound = 0, greedy = 0;
       expected >> file >> count >> capacity >> bound >> greedy; ++instances) {
    SCOPED_TRACE(file);
    ASSERT_OK_AND_ASSIGN(const BufferTable table, ParseBufferTable(TextOf(folder + file)));
    EXPECT_EQ(table.records.size(), count);
    EXPECT_EQ(LowerBound(table.records), bound);
    EXPECT_EQ(AssignOffsetsToTensors(table.records, MemoryStrategy::kGreedyBySize).total_size,
              greedy);
    const OffsetAssignment best = AssignOffsetsToTensors(table.records, MemoryStrategy::kBest);
    EXPECT_THAT(best, IsValidPlanFor(table.records));
    EXPECT_LE(best.total_size, capacity);
  }
  EXPECT_EQ(instances, 12);
}

}  // namespace
}  // namespace delcheck
