#include "harness/model/dataset.h"

#include <filesystem>
#include <map>
#include <memory>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/model/model_inputs.h"
#include "harness/model/zip.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/npy.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

using Loader = std::function<absl::StatusOr<Array>()>;

// An array in a file or in an archive.
struct Source {
  std::string name;  // Without its ending.
  Loader load;
};

// So that sample_9 comes before sample_10.
std::string SortKey(const std::string& name) {
  constexpr size_t kDigits = 20;
  std::string key;
  for (size_t i = 0; i < name.size();) {
    const size_t end = std::min(name.find_first_not_of("0123456789", i), name.size());
    if (end > i) key.append(kDigits - std::min(kDigits, end - i), '0');
    const size_t length = std::max<size_t>(end - i, 1);
    key.append(name, std::exchange(i, i + length), length);
  }
  return key + name;
}

bool HasEnding(const fs::path& path, const char* ending) {
  return absl::EqualsIgnoreCase(path.extension().string(), ending);
}

absl::StatusOr<std::vector<fs::path>> EntriesOf(const fs::path& folder) {
  std::error_code error;
  std::map<std::string, fs::path> sorted;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!absl::StartsWith(name, ".") && name != "__MACOSX") sorted[SortKey(name)] = entry->path();
  }
  if (error) return InvalidInput(folder.string(), ": ", error.message());
  std::vector<fs::path> paths;
  paths.reserve(sorted.size());
  for (const auto& [key, path] : sorted) paths.push_back(path);
  return paths;
}

absl::StatusOr<std::vector<Source>> SourcesInArchive(const fs::path& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Buffer file, Buffer::Open(path));
  const auto members = IsZip(file) ? Unzip(file) : InvalidInput("it is no .npz file");
  if (!members.ok()) return InvalidInput(path.string(), ": ", members.status().message());
  std::vector<Source> sources;
  for (const auto& member : *members) {
    if (!HasEnding(member.first, ".npy")) continue;
    sources.push_back({fs::path(member.first).stem(), [path, member]() -> absl::StatusOr<Array> {
                         absl::StatusOr<Array> array = ParseNpy(member.second.Copy());
                         member.second.Evict();
                         if (!array.ok())
                           return InvalidInput(path.string(), ": ", Printable(member.first), ": ",
                                               array.status().message());
                         return array;
                       }});
  }
  return sources;
}

// How many samples the array holds for this input: one, or as many as lie along a first axis, which
// may take the place of a batch of 1. Absent if it fits in no way.
std::optional<std::pair<int, Shape>> SamplesIn(const Array& array, const Tensor& input) {
  const auto fits = [&](const Shape& shape) {
    for (size_t axis = 0; axis < shape.size() && shape.size() == input.shape.size(); ++axis) {
      const bool is_open =
          axis > 0 && axis < input.shape_signature.size() && input.shape_signature[axis] < 0;
      if (shape[axis] != input.shape[axis] && !is_open) return false;
    }
    return shape.size() == input.shape.size();
  };
  for (const int skipped : {0, 1}) {
    if (skipped > array.shape.size() || (skipped > 0 && array.type == kTfLiteString)) break;
    Shape shape(array.shape.begin() + skipped, array.shape.end());
    if (!fits(shape)) shape.insert(shape.begin(), 1);
    if (fits(shape)) return std::pair(skipped == 0 ? 1 : array.shape.front(), shape);
  }
  return std::nullopt;
}

}  // namespace

class DatasetReader {
 public:
  DatasetReader(const Model& model, int subgraph, Dataset& dataset)
      : graph_(model.graphs[subgraph]), ports_(PortNames(model, subgraph)), dataset_(dataset) {}

  absl::Status Add(const fs::path& path, const std::string& name) {
    if (HasEnding(path, ".npy"))
      return AddGroup(path, name, {{"input_0", [path] { return ReadNpy(path); }}});
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      DELCHECK_ASSIGN_OR_RETURN(const std::vector<Source> sources, SourcesInArchive(path));
      return AddGroup(path, name, sources);
    }
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<fs::path> entries, EntriesOf(path));
    std::vector<Source> sources;
    for (const fs::path& entry : entries) {
      if (HasEnding(entry, ".npy"))
        sources.push_back({entry.stem(), [entry] { return ReadNpy(entry); }});
      // Only the dataset's own folder is searched, so links cannot lead in circles.
      std::error_code ignored;
      if (HasEnding(entry, ".npz") || (name.empty() && fs::is_directory(entry, ignored)))
        DELCHECK_RETURN_IF_ERROR(Add(entry, Within(name, entry.filename())));
    }
    return sources.empty() ? absl::OkStatus() : AddGroup(path, name, sources);
  }

 private:
  static std::string Within(const std::string& outer, const std::string& inner) {
    return outer.empty() ? inner : outer + "/" + inner;
  }

  const Tensor& Input(size_t i) const { return graph_.tensors[graph_.inputs[i]]; }

  bool Names(const Source& source, size_t input) const {
    const std::string names[] = {ports_[input], Input(input).name, absl::StrCat("input_", input),
                                 absl::StrCat("arr_", input)};
    return absl::c_any_of(
        names, [&](const std::string& name) { return absl::EqualsIgnoreCase(name, source.name); });
  }

  // With one input, each array is samples. With more, the arrays are named for the inputs.
  absl::Status AddGroup(const fs::path& path, const std::string& name,
                        const std::vector<Source>& sources) {
    if (graph_.inputs.size() == 1) return AddEach(path, name, sources);
    std::vector<Source> ordered;
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      const auto found =
          absl::c_find_if(sources, [&](const Source& each) { return Names(each, i); });
      if (found == sources.end())
        return InvalidInput(path.string(), ": no array is called input_", i, " or '",
                            Printable(ports_[i]), "'");
      ordered.push_back(*found);
    }
    return AddSamples(path, name, ordered);
  }

  absl::Status AddEach(const fs::path& path, const std::string& name,
                       const std::vector<Source>& sources) {
    for (const Source& source : sources) {
      // What often lies beside the inputs.
      const std::string lower = absl::AsciiStrToLower(source.name);
      const bool is_result = lower == "y" || absl::c_any_of(kResultNames, [&](const char* start) {
                               return absl::StartsWith(lower, start);
                             });
      if (is_result && !Names(source, 0)) continue;
      DELCHECK_RETURN_IF_ERROR(AddSamples(
          path, sources.size() == 1 && !name.empty() ? name : Within(name, source.name), {source}));
    }
    return absl::OkStatus();
  }

  absl::Status AddSamples(const fs::path& path, const std::string& name,
                          const std::vector<Source>& sources) {
    auto arrays = std::make_shared<std::vector<Array>>();
    std::vector<Shape> shapes;
    int count = 0;
    for (size_t i = 0; i < sources.size(); ++i) {
      DELCHECK_ASSIGN_OR_RETURN(Array array, sources[i].load());
      const auto samples = SamplesIn(array, Input(i));
      if (!samples || array.type != Input(i).type) {
        return InvalidInput(path.string(), ": ", Printable(sources[i].name), " is ",
                            TypeName(array.type), " ", ShapeText(array.shape),
                            ", but the model takes ", TypeName(Input(i).type), " ",
                            ShapeText(Input(i).shape));
      }
      if (i > 0 && samples->first != count)
        return InvalidInput(path.string(), ": its arrays hold different numbers of samples");
      count = samples->first;
      shapes.push_back(samples->second);
      arrays->push_back(std::move(array));
    }
    // A single sample is read again when its turn comes.
    if (count == 1) arrays.reset();
    for (int sample = 0; sample < count; ++sample) {
      dataset_.samples_.push_back(
          {count == 1 ? name : absl::StrCat(name, "[", sample, "]"),
           [=]() -> absl::StatusOr<std::vector<Array>> {
             std::vector<Array> inputs(shapes.size());
             for (size_t i = 0; i < inputs.size(); ++i) {
               if (arrays == nullptr) {
                 DELCHECK_ASSIGN_OR_RETURN(inputs[i], sources[i].load());
               } else {
                 const Bytes& all = (*arrays)[i].bytes;
                 const auto size = static_cast<ptrdiff_t>(all.size() / count);
                 inputs[i] = {(*arrays)[i].type,
                              {},
                              {all.begin() + sample * size, all.begin() + (sample + 1) * size}};
               }
               inputs[i].shape = shapes[i];
             }
             return inputs;
           }});
    }
    return absl::OkStatus();
  }

  static constexpr const char* kResultNames[] = {"output", "label", "target", "y_"};

  const Graph& graph_;
  const std::vector<std::string> ports_;
  Dataset& dataset_;
};

absl::StatusOr<Dataset> Dataset::Open(const std::string& path, const Model& model, int subgraph) {
  Dataset dataset;
  dataset.path_ = path;
  DELCHECK_RETURN_IF_ERROR(DatasetReader(model, subgraph, dataset).Add(path, ""));
  if (dataset.samples_.empty())
    return InvalidInput(path, ": it holds no samples, which are .npy or .npz files");
  return dataset;
}

}  // namespace delcheck
