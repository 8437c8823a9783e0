// The page's drawings, as inline SVG. Their colours come from the page's style sheet.
#pragma once

#include "harness/report/markup.h"
#include "harness/report/report.h"

namespace delcheck {

// Each appends a <figure> to `parent`. The data may come from a file, so it need not be consistent.
void DrawGraph(const GraphSketch& graph, Element parent);
void DrawErrorMap(const ErrorMap& map, Element parent);
void DrawSamples(const DatasetResult& dataset, Element parent);
void DrawLayers(const ModelResult& model, Element parent);

}  // namespace delcheck
