// Memory for one subgraph's ArenaRw and ArenaRwPersistent tensors.
//
// A plan is given memory a stretch at a time, because the shapes after a dynamic node are known
// only in mid-run. Each stretch gets a new block, which lasts while some tensor is placed in it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "interpreter_shim/runtime/node_table.h"
#include "interpreter_shim/runtime/tensor_table.h"

namespace delcheck {

class Arena {
 public:
  Arena(Host& host, int subgraph, TensorTable& tensors, const NodeTable& nodes)
      : host_(host), subgraph_(subgraph), tensors_(tensors), nodes_(nodes) {}

  // Finds when each tensor is alive. Comes before the first stretch.
  void Survey(const std::vector<int>& plan, const std::vector<int>& inputs,
              const std::vector<int>& outputs);

  // Places the tensors that come alive at the plan positions `first` to `last`. The graph's inputs
  // and persistent tensors keep their contents, unless their size has changed.
  TfLiteStatus Assign(const std::vector<int>& plan, int first, int last);

  // The ArenaRw tensors that come alive after this position lose their memory.
  void ReleaseAfter(int position);
  // All ArenaRw tensors do.
  void ReleaseAll();

  // Whether the tensor is of no more use once the node at this position has run.
  bool DiesAt(int tensor, int position) const;

 private:
  static constexpr int kNever = -1;

  struct Life {
    int first = kNever;
    int last = kNever;
    bool is_input = false;
    bool is_output = false;
  };

  struct Region {
    Block block;
    size_t bytes;
    BlockUse use;
  };

  struct Place {
    std::shared_ptr<Region> region;
    size_t offset = 0;
    size_t bytes = 0;

    char* data() const { return region ? region->block.get() + offset : nullptr; }
  };

  std::vector<int> BornIn(const std::vector<int>& plan, int first, int last);
  int SharedInput(const std::vector<int>& plan, int tensor, int first) const;
  TfLiteStatus PlaceTogether(const std::vector<int>& plan, const std::vector<int>& born, int first);
  TfLiteStatus PlaceApart(int tensor);
  void Settle(int tensor, Place place);
  void Evict(int tensor);
  TfLiteStatus MoveSurvivors(int first);
  std::shared_ptr<Region> NewRegion(size_t bytes, const BlockUse& use);

  Host& host_;
  int subgraph_;
  TensorTable& tensors_;
  const NodeTable& nodes_;
  std::vector<Life> lives_;
  std::vector<Place> places_;
};

}  // namespace delcheck
