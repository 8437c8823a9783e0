#pragma once

#include "base/random.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Makes a few small changes to a valid model: to operands, operators, options, shapes, types,
// quantization or constants. The result can be serialized, and most often is valid still.
void MutateModel(Model& model, Random& random);

}  // namespace delcheck
