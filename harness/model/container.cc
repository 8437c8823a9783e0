#include "harness/model/container.h"

#include <cstring>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/model/zip.h"
#include "interpreter_shim/model/tflite_file.h"
#include "litertlm_generated.h"

namespace delcheck {
namespace {

using Parts = std::vector<std::pair<std::string, Buffer>>;

bool HasAt(const Buffer& file, size_t offset, std::string_view mark) {
  return file.Holds(offset, mark.size()) &&
         std::memcmp(file.data() + offset, mark.data(), mark.size()) == 0;
}

bool IsTflite(const Buffer& file) { return HasAt(file, 4, "TFL3"); }

std::string NameOf(const litertlm::Section& section, size_t index) {
  for (size_t i = 0; section.items() != nullptr && i < section.items()->size(); ++i) {
    const litertlm::Item& item = *section.items()->Get(i);
    if (flatbuffers::GetString(item.key()) == "model_type" && item.value_as_Text() != nullptr)
      return flatbuffers::GetString(item.value_as_Text()->text());
  }
  return absl::StrCat("section_", index);
}

absl::StatusOr<Parts> SectionsOf(const Buffer& file) {
  constexpr uint64_t kHeaderStart = 32;
  constexpr uint64_t kLongestHeader = 16 << 20;
  constexpr int kModelSection = 3;
  absl::Status damaged = InvalidInput("the .litertlm file is truncated or corrupt");
  if (!file.Holds(0, kHeaderStart)) return damaged;
  uint32_t version = 0;
  uint64_t end = 0;
  std::memcpy(&version, file.data() + 8, sizeof(version));
  std::memcpy(&end, file.data() + 24, sizeof(end));
  if (version != 1)
    return InvalidInput("the .litertlm file has version ", version, ", and only 1 is supported");
  if (!file.Holds(kHeaderStart, end - kHeaderStart) || end > kLongestHeader) return damaged;
  flatbuffers::Verifier verifier(file.data() + kHeaderStart, end - kHeaderStart);
  if (!litertlm::VerifyHeaderBuffer(verifier)) return damaged;
  const litertlm::Sections* sections = litertlm::GetHeader(file.data() + kHeaderStart)->sections();
  if (sections == nullptr || sections->all() == nullptr) return damaged;

  Parts parts;
  uint64_t bytes = 0;
  for (const litertlm::Section* section : *sections->all()) {
    const uint64_t size = section->end() - section->begin();
    bytes += size;
    if (!file.Holds(section->begin(), size) || bytes > file.size()) return damaged;
    if (section->kind() == kModelSection)
      parts.emplace_back(NameOf(*section, parts.size()), file.Slice(section->begin(), size));
  }
  return parts;
}

absl::StatusOr<Parts> PartsOf(const Buffer& file) {
  if (HasAt(file, 0, "LITERTLM")) return SectionsOf(file);
  // A model may have an archive of labels behind it.
  if (IsTflite(file) || !IsZip(file)) return Parts{{"", file}};
  DELCHECK_ASSIGN_OR_RETURN(const Parts members, Unzip(file));
  Parts parts;
  absl::c_copy_if(members, std::back_inserter(parts), [](const auto& member) {
    return IsTflite(member.second) || absl::EndsWith(member.first, ".tflite") ||
           absl::StartsWith(member.first, "TF_LITE_");
  });
  return parts;
}

absl::StatusOr<std::vector<ContainedModel>> ModelsIn(const Buffer& file) {
  DELCHECK_ASSIGN_OR_RETURN(Parts parts, PartsOf(file));
  if (parts.empty()) return InvalidInput("it holds no .tflite model");
  absl::c_stable_partition(parts, [](const auto& part) {
    return absl::StrContains(absl::AsciiStrToLower(part.first), "prefill_decode");
  });
  std::vector<ContainedModel> models;
  for (auto& [name, bytes] : parts) {
    // An archive may put it anywhere, and a flatbuffer's numbers are read in place.
    if (bytes.file() == nullptr &&
        reinterpret_cast<uintptr_t>(bytes.data()) % sizeof(uint64_t) != 0)
      bytes = Buffer(bytes.Copy());
    absl::StatusOr<Model> model = ParseModel(bytes);
    if (!model.ok())
      return InvalidInput(Printable(name), name.empty() ? "" : ": ", model.status().message());
    models.push_back({name, *std::move(model)});
  }
  return models;
}

}  // namespace

absl::StatusOr<std::vector<ContainedModel>> ReadModels(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Buffer file, Buffer::Open(path));
  absl::StatusOr<std::vector<ContainedModel>> models = ModelsIn(file);
  if (!models.ok()) return InvalidInput(path, ": ", models.status().message());
  return models;
}

}  // namespace delcheck
