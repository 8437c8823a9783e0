// What the operators' version rules share.
#pragma once

#include <initializer_list>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// The version that brought a type to an operator.
struct TypeVersion {
  TfLiteType type;
  int version;
};

// 1 unless the type is listed.
inline int VersionOfType(TfLiteType type, std::initializer_list<TypeVersion> versions) {
  for (const TypeVersion& entry : versions) {
    if (entry.type == type) return entry.version;
  }
  return 1;
}

// The commonest rules, by the type of the first input.
inline int Int8IsVersion2(const Call& call) { return call.input(0).type == kTfLiteInt8 ? 2 : 1; }

template <int kInt16Version>
int QuantizedVersion(const Call& call) {
  return call.input(0).type == kTfLiteInt16 ? kInt16Version : Int8IsVersion2(call);
}

}  // namespace delcheck
