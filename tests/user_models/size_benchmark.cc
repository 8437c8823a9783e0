// Time and memory of `exec` and `model` on large models, against the size of the file.
//
//   size_benchmark DELCHECK DELEGATE FOLDER [NAME...]
//
// It writes each model into FOLDER, unless it is there. Memory is the largest resident size of any
// one process, mapped files included.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/stopwatch.h"
#include "interpreter_shim/model/tflite_file.h"
#include "tests/user_models/decoder_test_util.h"

namespace delcheck {
namespace {

// In a process of its own, so that its memory counts for nothing else. Returns the peak, in bytes.
double RunApart(const std::function<int()>& work, int& status) {
  if (fork() == 0) _exit(work());
  rusage usage = {};
  wait3(&status, 0, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

void Measure(const std::string& path, std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::transform(command.begin(), command.end(), words.begin(),
                 [](auto& word) { return word.data(); });
  const Stopwatch stopwatch;
  int status = 0;
  const double peak = RunApart(
      [&] {
        dup2(open((path + ".log").c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
        return execv(words.front(), words.data());
      },
      status);
  const auto size = static_cast<double>(std::filesystem::file_size(path));
  absl::PrintF("%-22s %5.0f MB  %-5s  status %d  %6.1f s  %5.1f s/GB  %5.0f MB  %.2f x the file\n",
               std::filesystem::path(path).stem().string(), size / 1e6, command[1],
               WEXITSTATUS(status), stopwatch.Seconds(), stopwatch.Seconds() / size * 1e9,
               peak / 1e6, peak / size);
  std::fflush(stdout);
}

std::function<Model()> DecoderOf(int layers, int vocabulary) {
  return [=] {
    return Decoder({layers, /*width=*/2048, /*hidden=*/8192, vocabulary, /*heads=*/16, /*cache=*/64,
                    /*prefill=*/8});
  };
}

int Main(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3) {
    absl::FPrintF(stderr, "usage: size_benchmark DELCHECK DELEGATE FOLDER [NAME...]\n");
    return 2;
  }
  const std::vector<std::pair<std::string, std::function<Model()>>> models = {
      {"one_matrix", [] { return OneLargeConstant(kTfLiteBuiltinFullyConnected, 48832, 4096); }},
      {"embedding_table", [] { return OneLargeConstant(kTfLiteBuiltinGather, 262144, 640); }},
      {"decoder_of_3_layers", DecoderOf(3, 3000)},
      {"decoder_of_9_layers", DecoderOf(9, 9000)},
      {"decoder_of_33_layers", DecoderOf(33, 33000)},
  };
  for (const auto& model : models) {
    if (arguments.size() > 3 &&
        std::count(arguments.begin() + 3, arguments.end(), model.first) == 0)
      continue;
    const std::string path = arguments[2] + "/" + model.first + ".tflite";
    int status = 0;
    if (!std::filesystem::exists(path))
      RunApart([&] { return WriteModel(path, model.second()).ok() ? 0 : 2; }, status);
    if (status != 0) return 2;
    Measure(path, {arguments[0], "exec", path, "--out", arguments[2] + "/out"});
    Measure(path, {arguments[0], "model", path, arguments[1], "--out", arguments[2] + "/out"});
  }
  return 0;
}

}  // namespace
}  // namespace delcheck

int main(int argc, char** argv) { return delcheck::Main({argv + 1, argv + argc}); }
