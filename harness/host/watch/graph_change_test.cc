#include "harness/host/watch/graph_change.h"

#include <memory>

#include "gmock/gmock.h"

namespace delcheck {
namespace {

TEST(GraphChangeTest, TheAxisThatTheCpusPackRewritesIsNoChange) {
  Graph graph{"", {}, {{kTfLiteBuiltinPack, {0, 0}, {1}, TfLitePackParams{2, -2}}}, {0}, {1}};
  graph.tensors.resize(2);
  graph.tensors[0].shape = {2};
  graph.tensors[1].shape = {2, 2};
  for (Tensor& tensor : graph.tensors) tensor.type = kTfLiteFloat32;
  const std::unique_ptr<Interpreter> interpreter = Interpreter::Create({{graph}}).value();
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  int& axis = static_cast<TfLitePackParams*>(interpreter->node(0)->builtin_data)->axis;
  ASSERT_EQ(axis, 0);
  EXPECT_FALSE(FindGraphChange(*interpreter));
  axis = 1;
  EXPECT_TRUE(FindGraphChange(*interpreter));
}

}  // namespace
}  // namespace delcheck
