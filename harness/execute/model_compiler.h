// A vendor's offline compiler, such as Arm's Vela, with a cache of what it has made.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

struct CompilerOptions {
  // {in} stands for the model's file, and {out} for the result's file or a folder to put it in.
  std::vector<std::string> command;
  std::string cache_dir;
  std::string cache_tag;  // An entry is found only under the same command and tag.
};

// Safe to use from several threads.
class ModelCompiler {
 public:
  explicit ModelCompiler(CompilerOptions options);

  // Starts the compiler only for a model that is not in the cache. Failures are not cached.
  // NotFound means that the compiler is not on this machine.
  absl::StatusOr<Model> Compile(const Model& model, double seconds);

 private:
  enum class Output { kUnknown, kFreePath, kExistingFolder };

  std::string EntryPath(const Bytes& model) const;
  absl::StatusOr<Bytes> Run(const Bytes& model, double seconds);
  absl::StatusOr<Bytes> RunWith(Output output, const Bytes& model, double seconds) const;

  const CompilerOptions options_;
  std::atomic<Output> output_ = Output::kUnknown;  // What this compiler wants {out} to be.
};

}  // namespace delcheck
