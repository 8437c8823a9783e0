// The six context callbacks through which a delegate inspects and rewrites one subgraph.
#pragma once

#include <optional>
#include <vector>

#include "interpreter_shim/delegation/partitioner.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {

class GraphEditor {
 public:
  explicit GraphEditor(Subgraph& graph);

  // While the editor is closed, the context's slots hold stubs that fail. Openings nest.
  void Open();
  TfLiteStatus Close();

  TfLiteStatus GetExecutionPlan(TfLiteIntArray** plan);
  TfLiteStatus GetNodeAndRegistration(int index, TfLiteNode** node,
                                      TfLiteRegistration** registration);
  TfLiteStatus Preview(const TfLiteIntArray* claims, TfLiteDelegateParams** partitions, int* count);
  TfLiteStatus Replace(const TfLiteRegistration& kernel, const TfLiteIntArray* claims,
                       TfLiteDelegate* delegate);

 private:
  // Nothing, after an error message, on failure.
  std::optional<std::vector<NodeGroup>> Partition(const TfLiteIntArray& claims);
  TfLiteStatus AppendDelegateNode(const NodeGroup& group, const TfLiteRegistration& kernel,
                                  TfLiteDelegate* delegate);

  Subgraph& graph_;
  Host& host_;
  int openings_ = 0;
  Block plan_copy_;
  Block preview_;
};

// The C faces of GraphEditor's methods, in graph_callbacks.cc.
void InstallGraphCallbacks(TfLiteContext& context);
void InstallGraphStubs(TfLiteContext& context);

}  // namespace delcheck
