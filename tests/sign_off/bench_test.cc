// `delcheck bench`. No test depends on a time: earlier runs are edited to be absurdly fast or slow.
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "nlohmann/json.hpp"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

constexpr char kFile[] = "delcheck-out/bench.json";

class BenchTest : public CommandTest {
 protected:
  // Beside our reference kernels, unless the flags name a Python.
  CommandResult Bench(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"bench", "--rounds", "3", "--python", "/bin/false", "--filter",
                                 "bench/ADD/float32/*"});
    return Delcheck(flags);
  }

  void WriteEarlier(const std::string& name, double seconds) const {
    nlohmann::json report = nlohmann::json::parse(Read(kFile));
    report["peer"] = "another";
    for (nlohmann::json& round : report["workloads"][0]["delegate"]["rounds"]) {
      for (nlohmann::json& figure : round) figure = seconds;
    }
    Write(name, report.dump());
  }
};

TEST_F(BenchTest, MeasuresAndComparesWithAnEarlierRun) {
  const CommandResult first = Bench({"example"});
  ASSERT_EQ(first.status, 0) << first.out << first.err;
  EXPECT_THAT(first.out, HasSubstr("reference kernels, which are slow on purpose and NO FAIR"));
  EXPECT_EQ(Field("/format", kFile), "1");
  EXPECT_THAT(Field("/provenance/sha256", kFile), HasSubstr("libdelcheck_example.so"));
  for (const std::string side : {"/workloads/0/delegate/", "/workloads/0/peer/"}) {
    for (const char* figure : {"compile_seconds", "latency_seconds", "memory_bytes"})
      EXPECT_GT(std::stod(Field(side + figure + "/median", kFile)), 0) << side << figure;
  }
  WriteEarlier("slow.json", 1e3);
  WriteEarlier("fast.json", 1e-9);
  EXPECT_EQ(Bench({"example", "--against", "slow.json"}).status, 0);
  EXPECT_THAT(Field("/comparison/better/0", kFile), HasSubstr("latency"));

  // The plugin that the manual's figures were measured with.
  const CommandResult slower =
      Bench({PluginPath("delcheck_slowed"), "--option", "library=" + PluginPath("delcheck_example"),
             "--option", "percent=30", "--with", "example", "--against", "fast.json"});
  EXPECT_EQ(slower.status, 1) << slower.out << slower.err;
  EXPECT_THAT(slower.out, HasSubstr("worse: bench/ADD/float32/"));
  EXPECT_THAT(slower.out, HasSubstr("Peer: the delegate example"));
}

TEST_F(BenchTest, GivesNoTimeForAWrongResultOrADeclinedNode) {
  // It is right in its first run.
  const CommandResult wrong = Bench({"fake:simple", "--option", "fault=uploads-input-once"});
  EXPECT_EQ(wrong.status, 1) << wrong.out << wrong.err;
  EXPECT_THAT(Field("/workloads/0/delegate/why", kFile), HasSubstr("lifecycle.stale-state"));
  EXPECT_EQ(Field("/workloads/0/delegate/rounds", kFile), "[]");
  EXPECT_EQ(Bench({"fake:simple", "--option", "ops=MUL"}).status, 1);
  EXPECT_EQ(Field("/workloads/0/delegate/outcome", kFile), "declined");
  EXPECT_EQ(Field("/workloads/0/delegate/rounds", kFile), "[]");
}

TEST_F(BenchTest, RefusesBadInput) {
  Write("report.json", R"({"format": 1})");
  Write("newer.json", R"({"format": 2, "workloads": []})");
  Write("other.json", R"({"format": 1, "workloads": [], "settings": {"host": "litert"}})");
  EXPECT_TRUE(Refused(Bench({"example", "--against", "report.json"}), "no bench.json"));
  EXPECT_TRUE(Refused(Bench({"example", "--against", "newer.json"}), "format 2"));
  EXPECT_TRUE(Refused(Bench({"example", "--against", "other.json"}), "on the litert host"));
  EXPECT_TRUE(Refused(Bench({"example", "--rounds", "1"}), "--rounds"));
  EXPECT_TRUE(Refused(Bench({"example", "--op", "NEG"}), "no workload"));
  EXPECT_TRUE(Refused(Bench({"example", "--model", "report.json"}), "report.json"));
}

TEST_F(BenchTest, TimesAModelInTheRealRuntimeBesideItsKernels) {
  SKIP_WITHOUT_LITERT();
  SKIP_WITHOUT_SHARED_DIR();
  const CommandResult result =
      Delcheck({"bench", "example", "--host", "litert", "--rounds", "3", "--model",
                SharedDir() + "/models/kws_dscnn_int8/model.tflite"});
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(Field("/peer", kFile), HasSubstr("LiteRT's optimized kernels"));
  EXPECT_EQ(Field("/workloads/0/delegate/outcome", kFile), "passed");
  for (const std::string side : {"/workloads/0/delegate/", "/workloads/0/peer/"})
    EXPECT_GT(std::stod(Field(side + "latency_seconds/median", kFile)), 0);
}

}  // namespace
}  // namespace delcheck
