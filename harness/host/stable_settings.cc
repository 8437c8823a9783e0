#include "harness/host/stable_settings.h"

#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "flatbuffers/idl.h"

namespace delcheck {
namespace {

constexpr char kSchema[] =
#include "stable_settings_schema.inc"
    ;

// The settings travel to each worker and into each report.
constexpr int64_t kMaxSettingsBytes = 1 << 20;

std::string LibraryOf(const flatbuffers::Parser& parser, const flatbuffers::Table& settings) {
  const flatbuffers::FieldDef& loader_field =
      *parser.root_struct_def_->fields.Lookup("stable_delegate_loader_settings");
  const auto* loader = settings.GetPointer<const flatbuffers::Table*>(loader_field.value.offset);
  if (loader == nullptr) return "";
  const flatbuffers::FieldDef& path_field =
      *loader_field.value.type.struct_def->fields.Lookup("delegate_path");
  const auto* path = loader->GetPointer<const flatbuffers::String*>(path_field.value.offset);
  return path == nullptr ? "" : path->str();
}

}  // namespace

const void* StableSettings::root_table() const {
  return flatbuffers::GetRoot<flatbuffers::Table>(flatbuffer.data());
}

absl::StatusOr<StableSettings> ParseStableSettings(const std::string& json) {
  if (absl::StrContains(json, '\0')) return InvalidInput("the settings are not UTF-8 text");
  flatbuffers::Parser parser;
  if (!parser.Parse(kSchema)) return absl::InternalError(parser.error_);
  parser.error_.clear();  // Warnings about the schema's style.
  if (!parser.ParseJson(json.c_str())) {
    return InvalidInput("the settings are malformed at line ",
                        absl::StrReplaceAll(parser.error_, {{": error", ""}, {"\n", " "}}));
  }

  StableSettings settings;
  const uint8_t* begin = parser.builder_.GetBufferPointer();
  settings.flatbuffer.assign(begin, begin + parser.builder_.GetSize());
  settings.library = LibraryOf(parser, *flatbuffers::GetRoot<flatbuffers::Table>(begin));
  parser.opts.strict_json = true;
  parser.opts.indent_step = -1;
  // Release 23.5.26 renamed it.
#if FLATBUFFERS_VERSION_MAJOR * 10000 + FLATBUFFERS_VERSION_MINOR * 100 + \
        FLATBUFFERS_VERSION_REVISION >=                                   \
    230526
  flatbuffers::GenText(parser, begin, &settings.json);
#else
  flatbuffers::GenerateText(parser, begin, &settings.json);
#endif
  return settings;
}

absl::StatusOr<StableSettings> ReadStableSettings(const std::string& path) {
  DELCHECK_ASSIGN_OR_RETURN(const Bytes text, ReadFile(path, kMaxSettingsBytes));
  absl::StatusOr<StableSettings> settings = ParseStableSettings({text.begin(), text.end()});
  return settings.ok() ? settings : InvalidInput(path, ": ", settings.status().message());
}

}  // namespace delcheck
