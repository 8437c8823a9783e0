// What lies behind each context that the shim hands out.
#pragma once

#include <string>
#include <vector>

#include "interpreter_shim/abi/context.h"

namespace delcheck {

// What the opaque functions ask of a subgraph and TfLiteContext has no slot for. The real runtime's
// functions go through `impl_` for it.
class ContextOwner {
 public:
  virtual const std::string& name() const = 0;
  virtual const std::vector<int>& inputs() const = 0;
  virtual const std::vector<int>& outputs() const = 0;
  virtual const std::vector<int>& variables() const = 0;
  virtual int nodes_size() const = 0;
  virtual TfLiteStatus MarkSubgraphAsDelegationSkippable(int subgraph) = 0;

 protected:
  ~ContextOwner() = default;
};

struct HostContext : TfLiteContext {
  ContextOwner* owner;
};

inline ContextOwner& OwnerOf(const TfLiteContext* context) {
  return *static_cast<const HostContext*>(context)->owner;
}

}  // namespace delcheck
