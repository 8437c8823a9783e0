#pragma once

namespace delcheck {

// Each level holds the ones before it.
enum class Level { kQuick, kStandard, kDeep };

}  // namespace delcheck
