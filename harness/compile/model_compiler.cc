#include "harness/compile/model_compiler.h"

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "graphs/random.h"
#include "harness/worker/external_command.h"
#include "harness/worker/stopwatch.h"
#include "interpreter_shim/model/files.h"
#include "interpreter_shim/model/status_macros.h"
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

absl::Status Explained(const absl::Status& failure) {
  if (absl::IsCancelled(failure)) return failure;
  const char* cause =
      absl::IsNotFound(failure) ? "the model is not in the compile cache" : "the compiler failed";
  return {failure.code(), absl::StrCat(cause, " (as in: ", failure.message(), ")")};
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ParseCompileCommand(const std::string& text) {
  if (absl::StrContains(text, "{in}") && absl::StrContains(text, "{out}")) {
    return SplitCommand(text);
  }
  return absl::InvalidArgumentError(
      "--compile needs {in} and {out}, as in 'vela {in} --output-dir {out}'");
}

ModelCompiler::ModelCompiler(CompilerOptions options) : options_(std::move(options)) {}

absl::StatusOr<Model> ModelCompiler::Compile(const Model& model, double seconds) {
  const Bytes source = SerializeModel(model);
  const std::string entry = EntryPath(source);
  // An entry that was damaged on its way here counts as missing.
  if (absl::StatusOr<Model> cached = ReadModel(entry); cached.ok()) return cached;

  const absl::StatusOr<Bytes> file = Run(source, seconds);
  if (!file.ok()) return Explained(file.status());
  absl::StatusOr<Model> compiled = ParseModel(*file);
  if (!compiled.ok()) {
    return absl::DataLossError(absl::StrCat(
        "the compiler wrote a model that is not valid (as in: ", compiled.status().message(), ")"));
  }
  DELCHECK_RETURN_IF_ERROR(WriteFile(entry, *file));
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
  std::string scratch = fs::temp_directory_path(ignored) / "delcheck-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) {
    return absl::InternalError("cannot make a temporary folder");
  }
  const absl::Cleanup remove_scratch = [&] { fs::remove_all(scratch, ignored); };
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
