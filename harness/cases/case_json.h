// The JSON form of a case's script: all but its model and its arrays. It serves case.json and the
// messages to workers alike. Readers throw nlohmann::json::exception or std::invalid_argument.
#pragma once

#include "harness/cases/case.h"
#include "nlohmann/json_fwd.hpp"

namespace delcheck {

nlohmann::json ScriptToJson(const Case& test_case);
void ScriptFromJson(const nlohmann::json& json, Case& test_case);

nlohmann::json SpecToJson(const DelegateSpec& spec);
DelegateSpec SpecFromJson(const nlohmann::json& json);

// Replaces bytes that are not UTF-8, which text from a model or a delegate may hold.
std::string JsonText(const nlohmann::json& json, int indent = -1);

}  // namespace delcheck
