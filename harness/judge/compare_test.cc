#include "harness/judge/compare.h"

#include <functional>
#include <optional>
#include <vector>

#include "base/random.h"
#include "gtest/gtest.h"
#include "harness/judge/recorded_outputs.h"

namespace delcheck {
namespace {

// Of 400 rows of 4 channels, whose errors are given by channel, in units of the noise.
std::optional<Finding> JudgeChannels(const std::function<double(int)>& shared_error) {
  Expectation expected = {{kTfLiteFloat32, {400, 4}}};
  std::vector<double> actual;
  Random random(1);
  for (int i = 0; i < 1600; ++i) {
    expected.exact.push_back(100 + i);
    expected.noise.push_back(1);
    expected.drift.push_back(0);
    actual.push_back(100 + i + shared_error(i % 4) + random.Real(-0.1, 0.1));
  }
  ErrorStatistics statistics;
  statistics.Add(expected, actual);
  return statistics.Judge("Output 0");
}

TEST(ErrorStatistics, CountsAChannelsSharedRoundingOnce) {
  EXPECT_FALSE(JudgeChannels([](int channel) { return 0.4 - 0.15 * channel; }));
  const std::optional<Finding> finding = JudgeChannels([](int /*channel*/) { return 0.175; });
  ASSERT_TRUE(finding);
  EXPECT_EQ(finding->rule, Rule::kBias);
}

TEST(JudgeNearRecorded, OneLargeElementDoesNotExcuseTheOthers) {
  constexpr int kCount = 10'000;
  Model model = {{Graph{"main", {{{kTfLiteFloat32, {kCount}}}}, {}, {}, {0}}}};
  const auto one_hot = [](double hot, double others) {
    std::vector<double> values(kCount, others);
    values[0] = hot;
    return std::vector{MakeArray(kTfLiteFloat32, {kCount}, values)};
  };
  const Arithmetic fp16 = {Precision::kFp16};
  EXPECT_TRUE(JudgeNearRecorded(one_hot(1, 0), one_hot(1.005, 1e-4), model, fp16).empty());
  EXPECT_EQ(JudgeNearRecorded(one_hot(1, 0), one_hot(1, 5e-3), model, fp16).size(), 1);
}

}  // namespace
}  // namespace delcheck
