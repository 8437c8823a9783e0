#pragma once

#include <string>

#include "harness/cases/support_matrix.h"

namespace delcheck {

std::string SupportAsTable(const SupportMatrix& matrix);
std::string SupportAsMarkdown(const SupportMatrix& matrix);
std::string SupportAsJson(const SupportMatrix& matrix);

}  // namespace delcheck
