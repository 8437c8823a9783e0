// Models that the tests build, and the fixture that checks them.

#pragma once

#include <string>
#include <utility>
#include <vector>
#include "base/files.h"
#include "graphs/layers.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/support/status.h"
#include "tests/user_models/model_test_util.h"

namespace delcheck {

using Ops = std::vector<TfLiteBuiltinOperator>;

inline constexpr TfLiteBuiltinOperator kConv = kTfLiteBuiltinConv2d;
inline constexpr char kModel[] = "net.tflite";
inline constexpr char kFake[] = "fake:simple";

inline Sample Chain(const Ops& ops, TfLiteType type = kTfLiteFloat32, int batch = 1,
                    Source weights = Source::kConstant) {
  GraphBuilder builder(Random(7), /*input_sets=*/1);
  int last = builder.AddTensor(Input("in", type, {batch, 6, 6, 4}).Holding(Data::Uniform(-1, 1)));
  for (const TfLiteBuiltinOperator op : ops)
    last = FindLayer(op)->add(op, {builder, last, -1, weights});
  return std::move(builder).Finish({last}).value();
}

inline Graph& GraphOf(Sample& sample) { return sample.model.graphs.front(); }

class OwnModelTest : public ModelCommandTest {
 protected:
  void Save(const Sample& sample) const {
    EXPECT_OK(WriteFile(folder_ / kModel, SerializeModel(sample.model)));
  }

  CommandResult Moody(const std::string& defect, int node = -1) const {
    std::vector<std::string> options = {"does=" + defect};
    if (node >= 0) options.push_back("fault_node=" + std::to_string(node));
    return Check(kModel, PluginPath("delcheck_moody"), options);
  }

  std::string Node(int index, const std::string& field) const {
    return Field("/models/0/nodes/" + std::to_string(index) + "/" + field);
  }

  std::string Reproducer() const { return "delcheck-out/" + Field("/findings/0/reproducer"); }
};

}  // namespace delcheck
