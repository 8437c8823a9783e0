#pragma once

#include <string>

#include "nlohmann/json_fwd.hpp"

namespace delcheck {

// Replaces bytes that are not UTF-8, which text from a model or a delegate may hold.
std::string JsonText(const nlohmann::json& json, int indent = -1);

}  // namespace delcheck
