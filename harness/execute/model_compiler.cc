#include "harness/execute/model_compiler.h"

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "base/temporary_folder.h"
#include "harness/execute/external_command.h"
#include "interpreter_shim/model/tflite_file.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kCacheFormat = 1;

// Compilers name their result as they like: Vela writes model_vela.tflite, beside a summary.
absl::StatusOr<Bytes> ReadResult(const fs::path& scratch, const fs::path& input) {
  std::vector<fs::path> models;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(scratch, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() == ".tflite" && path != input && !entry->is_directory(error)) {
      models.push_back(path);
    }
  }
  if (models.size() == 1) return ReadFile(models.front());
  return absl::AbortedError(models.empty() ? "it wrote no .tflite file"
                                           : "it wrote more than one .tflite file");
}

}  // namespace

ModelCompiler::ModelCompiler(CompilerOptions options) : options_(std::move(options)) {}

absl::StatusOr<Model> ModelCompiler::Compile(const Model& model, double seconds) {
  const Bytes source = SerializeModel(model);
  const std::string entry = EntryPath(source);
  // An entry that was damaged on its way here counts as missing.
  if (absl::StatusOr<Model> cached = ReadModel(entry); cached.ok()) return cached;

  DELCHECK_ASSIGN_OR_RETURN(const Bytes file, Run(source, seconds));
  absl::StatusOr<Model> compiled = ParseModel(file);
  if (!compiled.ok()) {
    return absl::DataLossError(
        absl::StrCat("it wrote a model that is not valid: ", compiled.status().message()));
  }
  DELCHECK_RETURN_IF_ERROR(WriteFile(entry, file));
  return compiled;
}

std::string ModelCompiler::EntryPath(const Bytes& model) const {
  const std::string key =
      absl::StrCat(absl::StrJoin(options_.command, "\n"), "\n", options_.cache_tag, "\n",
                   std::string(model.begin(), model.end()));
  return absl::StrCat(options_.cache_dir, "/v", kCacheFormat, "-",
                      absl::Hex(Random(kCacheFormat, key).Next(), absl::kZeroPad16), ".tflite");
}

// Until one model has compiled, a failure may only mean that the folder had to exist.
absl::StatusOr<Bytes> ModelCompiler::Run(const Bytes& model, double seconds) {
  if (const Output known = output_; known != Output::kUnknown) {
    return RunWith(known, model, seconds);
  }
  const Stopwatch stopwatch;
  absl::StatusOr<Bytes> result = RunWith(Output::kFreePath, model, seconds);
  if (result.ok()) output_ = Output::kFreePath;
  if (!absl::IsAborted(result.status())) return result;

  absl::StatusOr<Bytes> second =
      RunWith(Output::kExistingFolder, model, seconds - stopwatch.Seconds());
  if (!second.ok()) return result;
  output_ = Output::kExistingFolder;
  return second;
}

absl::StatusOr<Bytes> ModelCompiler::RunWith(Output output, const Bytes& model,
                                             double seconds) const {
  std::error_code ignored;
  TemporaryFolder folder;
  DELCHECK_RETURN_IF_ERROR(folder.Renew());
  const std::string& scratch = folder.path();
  const std::string in = scratch + "/model.tflite";
  const std::string out = scratch + "/compiled.tflite";
  DELCHECK_RETURN_IF_ERROR(WriteFile(in, model));
  if (output == Output::kExistingFolder) fs::create_directory(out, ignored);

  std::vector<std::string> arguments = options_.command;
  for (std::string& word : arguments) absl::StrReplaceAll({{"{in}", in}, {"{out}", out}}, &word);
  const absl::Status status = RunToEnd(arguments, seconds);
  if (status.ok()) return ReadResult(scratch, in);
  // Without the folder's name, equal failures read alike.
  return absl::Status(status.code(), absl::StrReplaceAll(status.message(), {{scratch + "/", ""}}));
}

}  // namespace delcheck
