// The JSON form of a case's script: all but its model and its arrays. It serves case.json and the
// messages to workers alike. Readers throw nlohmann::json::exception or std::invalid_argument.
#pragma once

#include <string>
#include <vector>

#include "harness/cases/case.h"
#include "nlohmann/json_fwd.hpp"

namespace delcheck {

nlohmann::json ScriptToJson(const Case& test_case);
// That without the steps and the focus. Null for most cases.
nlohmann::json ConditionsToJson(const Case& test_case);
void ScriptFromJson(const nlohmann::json& json, Case& test_case);

// All of case.json: the script, the label and the format. Credentials are masked.
nlohmann::json CaseFileToJson(Case test_case);
void CaseFileFromJson(const nlohmann::json& json, Case& test_case);

// Differs for cases that differ in anything but their label and their recorded outputs.
std::string Digest(const Case& test_case);

// By Step::Kind.
std::vector<std::string> StepNames();

DelegateSpec SpecFromJson(const nlohmann::json& json);

}  // namespace delcheck
