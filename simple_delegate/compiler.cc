#include "simple_delegate/compiler.h"

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/c_tensor.h"

namespace delcheck::fake {
namespace {

// An entry holds the constants' real values as float64, in tensor order.
constexpr char kEntrySuffix[] = ".v1.compiled";

// 64-bit FNV-1a, which unlike std::hash is the same in every process.
class Hash {
 public:
  void Add(const void* data, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) {
      value_ = (value_ ^ static_cast<const uint8_t*>(data)[i]) * 0x100000001b3;
    }
  }
  template <typename T>
  void Add(const std::vector<T>& items) {
    Add(items.data(), items.size() * sizeof(T));
  }
  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0xcbf29ce484222325;
};

Bytes Pack(const Operands& constants) {
  Bytes entry;
  for (const auto& [index, constant] : constants) {
    const auto* first = reinterpret_cast<const uint8_t*>(constant.values.data());
    entry.insert(entry.end(), first, first + constant.values.size() * sizeof(double));
  }
  return entry;
}

// Named after all that the entry depends on, so that no other partition finds it.
std::string EntryPath(const std::string& folder, const Partition& partition, const Bytes& packed) {
  Hash hash;
  for (const Step& step : partition.steps) {
    hash.Add(&step.op, sizeof(step.op));
    hash.Add(step.inputs);
    hash.Add(step.outputs);
  }
  hash.Add(packed);
  return absl::StrCat(folder, "/", absl::Hex(hash.value(), absl::kZeroPad16), kEntrySuffix);
}

}  // namespace

absl::StatusOr<bool> CompilePartition(const FakeConfig& config, Partition& partition) {
  for (const int index : partition.inputs) {
    if (!IsConstant(partition.tensor(index))) continue;
    DELCHECK_ASSIGN_OR_RETURN(partition.constants[index],
                              LoadOperand(partition.tensor(index), partition.context));
  }
  if (!config.cache_dir.empty()) {
    const Bytes packed = Pack(partition.constants);
    const std::string path = EntryPath(config.cache_dir, partition, packed);
    const absl::StatusOr<Bytes> entry = ReadFile(path);
    if (entry.ok() && *entry == packed) return true;
    WriteFile(path, packed).IgnoreError();
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(config.compile_seconds));
  return false;
}

}  // namespace delcheck::fake
