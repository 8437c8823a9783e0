// What report.json and bench.json share.
#pragma once

#include "harness/report/report.h"

namespace delcheck {

template <typename Visit>
void Fields(Comparison& comparison, Visit& field) {
  field("against", comparison.against);
  field("worse", comparison.worse);
  field("better", comparison.better);
  field("settings", comparison.settings);
}

template <typename Visit>
void Fields(DelegateSpec& spec, Visit& field) {
  field("name", spec.name);
  field("options", spec.options);
}

template <typename Visit>
void Fields(RunSettings& settings, Visit& field) {
  field("delegate", settings.delegate);
  field("host", settings.host);
  field("precision", settings.precision);
  field("allow", settings.allow);
  field("level", settings.level);
  field("seed", settings.seed);
  field("ops", settings.ops);
  field("selection", settings.selection);
  field("shard", settings.shard);
  field("shards", settings.shards);
  field("warnings_as_errors", settings.warnings_are_errors);
}

}  // namespace delcheck
