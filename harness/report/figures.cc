#include "harness/report/figures.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "interpreter_shim/model/shape.h"

namespace delcheck {
namespace {

struct Point {
  double x = 0;
  double y = 0;
};

Element AddFigure(Element parent, const std::string& caption, Point size) {
  Element figure = parent.Add("figure");
  figure.Add("figcaption", caption);
  return figure.Add("svg")
      .Set("role", "img")
      .Set("aria-label", caption)
      .Set("width", size.x)
      .Set("viewBox", absl::StrCat("0 0 ", size.x, " ", size.y));
}

Element AddRect(Element svg, const std::string& classes, Point corner, Point size) {
  Element rect = svg.Add("rect." + classes);
  return rect.Set("x", corner.x).Set("y", corner.y).Set("width", size.x).Set("height", size.y);
}

void AddLabel(Element svg, const std::string& classes, Point at, const std::string& text) {
  svg.Add("text." + classes, text).Set("x", at.x).Set("y", at.y);
}

std::string PartitionClass(std::optional<int> partition) {
  constexpr int kColours = 3;
  return partition ? absl::StrCat("partition", *partition % kColours) : "cpu";
}

// --- A graph, in rows from its inputs down to its outputs ---

constexpr Point kBox = {152, 42};
constexpr Point kPitch = {164, 68};
constexpr double kDetour = 28;  // Beside the boxes, for edges that skip a row.

struct Box {
  std::string classes;
  std::string title;
  std::string subtitle;
  std::string tooltip;
  std::vector<size_t> sources;  // Earlier boxes.
  bool has_reader = false;
  int row = 0;
  Point corner;
};

class GraphLayout {
 public:
  explicit GraphLayout(const GraphSketch& graph) : graph_(graph) {
    for (const GraphSketch::Node& node : graph.nodes) AddNode(node);
    for (const int output : graph.outputs) {
      if (output < graph.tensors.size() && !graph.tensors[output].wrong) AddTensor(output);
    }
    Place();
  }

  const std::vector<Box>& boxes() const { return boxes_; }
  Point size() const { return size_; }

 private:
  Box TensorBox(int index) const {
    const GraphSketch::Tensor& tensor = graph_.tensors[index];
    const std::string name = tensor.name.empty() ? absl::StrCat("tensor ", index) : tensor.name;
    const char* kind = tensor.wrong      ? "tensor.wrong"
                       : tensor.constant ? "tensor.constant"
                                         : "tensor";
    return {kind, name, tensor.format, absl::StrCat(name, "\n", tensor.format)};
  }

  Box NodeBox(const GraphSketch::Node& node) const {
    std::string place = node.partition ? absl::StrCat(", partition ", *node.partition) : ", CPU";
    if (node.other_delegate) place = ", other delegate";
    if (graph_.partitions_unknown) place = "";
    return {absl::StrCat(node.other_delegate ? "neighbour" : PartitionClass(node.partition),
                         node.blamed ? ".blamed" : ""),
            node.op, absl::StrCat("node ", node.index, place),
            absl::StrCat(node.op, " ", node.options)};
  }

  void AddTensor(int index) { AddBelowItsSources(TensorBox(index), {index}); }

  void AddNode(const GraphSketch::Node& node) {
    // The constants of many nodes would crowd out the graph itself.
    constexpr size_t kMostNodesWithConstants = 2;
    const bool draws_constants =
        graph_.is_excerpt ? node.blamed : graph_.nodes.size() <= kMostNodesWithConstants;
    Box box = NodeBox(node);
    std::vector<int> drawn;
    for (const int input : node.inputs) {
      if (input >= graph_.tensors.size()) continue;
      const GraphSketch::Tensor& tensor = graph_.tensors[input];
      absl::StrAppend(&box.tooltip, "\nreads ", tensor.name, ": ", tensor.format);
      if (!tensor.constant || draws_constants) drawn.push_back(input);
    }
    AddBelowItsSources(std::move(box), drawn);
    for (const int output : node.outputs) writers_[output] = boxes_.size() - 1;
    // The wrong tensor stands between its writer and its readers.
    for (const int output : node.outputs) {
      if (output >= graph_.tensors.size() || !graph_.tensors[output].wrong) continue;
      AddTensor(output);
      writers_[output] = boxes_.size() - 1;
    }
  }

  // A tensor that no node writes gets a box. One with no sources goes just above its first reader.
  void AddBelowItsSources(Box box, const std::vector<int>& tensors) {
    box.row = tensors.empty() ? 0 : 1;
    for (const int tensor : tensors) {
      const auto writer = writers_.find(tensor);
      if (writer != writers_.end()) box.row = std::max(box.row, boxes_[writer->second].row + 1);
    }
    for (const int tensor : tensors) {
      const auto [writer, is_new] = writers_.emplace(tensor, boxes_.size());
      if (is_new) boxes_.push_back(TensorBox(tensor));
      Box& source = boxes_[writer->second];
      if (!std::exchange(source.has_reader, true) && source.sources.empty())
        source.row = box.row - 1;
      box.sources.push_back(writer->second);
    }
    boxes_.push_back(std::move(box));
  }

  // The middle of the box's sources. Edges cross less in a row that is ordered by it.
  double Pull(const Box& box) const {
    if (box.sources.empty()) return size_.x;
    double sum = 0;
    for (const size_t source : box.sources) sum += boxes_[source].corner.x;
    return sum / static_cast<double>(box.sources.size());
  }

  void Place() {
    std::map<int, std::vector<Box*>> rows;
    for (Box& box : boxes_) rows[box.row].push_back(&box);
    for (const auto& [row, boxes] : rows) {
      size_.x = std::max(size_.x, kPitch.x * static_cast<double>(boxes.size()) + 2 * kDetour);
      size_.y = row * kPitch.y + kBox.y + 2;
    }
    for (auto& [row, boxes] : rows) {
      std::stable_sort(boxes.begin(), boxes.end(),
                       [this](const Box* a, const Box* b) { return Pull(*a) < Pull(*b); });
      double x = (size_.x - kPitch.x * static_cast<double>(boxes.size()) + kPitch.x - kBox.x) / 2;
      for (Box* box : boxes) {
        box->corner = {x, row * kPitch.y + 1};
        x += kPitch.x;
      }
    }
  }

  const GraphSketch& graph_;
  std::vector<Box> boxes_;
  std::map<int, size_t> writers_;  // The box that each tensor comes from.
  Point size_;
};

void DrawEdge(const Box& from, const Box& to, Element svg) {
  const Point start = {from.corner.x + kBox.x / 2, from.corner.y + kBox.y};
  const Point end = {to.corner.x + kBox.x / 2, to.corner.y};
  const double bend = (kPitch.y - kBox.y) / 2;
  const auto curve = [bend](double from_x, Point target) {
    return absl::StrFormat("C%g %g %g %g %g %g", from_x, target.y - bend, target.x, target.y - bend,
                           target.x, target.y);
  };
  std::string path = absl::StrFormat("M%g %g", start.x, start.y);
  double x = start.x;
  if (to.row > from.row + 1) {
    x = std::max(start.x, end.x) + kPitch.x / 2 + kDetour * (1 - 1.0 / (to.row - from.row - 1));
    absl::StrAppend(&path, curve(start.x, {x, start.y + 2 * bend}), "V", end.y - 2 * bend);
  }
  svg.Add("path.edge").Set("d", path + curve(x, end));
}

void DrawBox(const Box& box, Element svg) {
  constexpr size_t kTitleWidth = 19;
  constexpr size_t kSubtitleWidth = 26;
  Element group = svg.Add("g");
  group.Add("title", box.tooltip);
  AddRect(group, "box." + box.classes, box.corner, kBox).Set("rx", 6);
  const double middle = box.corner.x + kBox.x / 2;
  AddLabel(group, "middle.name", {middle, box.corner.y + 18}, Printable(box.title, kTitleWidth));
  AddLabel(group, "middle", {middle, box.corner.y + 33}, Printable(box.subtitle, kSubtitleWidth));
}

// --- Where the errors lie ---

constexpr double kCell = 16;
constexpr double kStrip = kCell + 4;
constexpr double kMapLabel = 84;

void DrawCells(const std::string& label, const std::vector<int>& percentages, double y,
               Element svg) {
  if (!label.empty()) AddLabel(svg, "start", {0, y + 12}, label);
  Point corner = {kMapLabel, y};
  for (const int percent : percentages) {
    Element cell = AddRect(svg, percent > 0 ? "bad" : "good", corner, {kCell - 1, kCell - 1});
    // Even one wrong element must stand out.
    if (percent > 0) cell.Set("fill-opacity", 0.3 + 0.007 * percent);
    cell.Add("title", absl::StrCat(percent, "% wrong"));
    corner.x += kCell;
  }
}

// --- A model's layers, on a logarithmic scale ---

constexpr Point kChart = {900, 160};
constexpr double kChartLabel = 56;
constexpr double kChartMargin = 16;  // For the last node's number.
constexpr int kLowestDecade = -3;
constexpr int kHighestDecade = 2;

double ChartY(double share) {
  const double decade = std::isnan(share) ? kHighestDecade : std::log10(std::max(share, 0.0));
  const double shown = std::clamp<double>(decade, kLowestDecade, kHighestDecade);
  return 8 + kChart.y * (kHighestDecade - shown) / (kHighestDecade - kLowestDecade);
}

void DrawScale(Element svg) {
  for (int decade = kLowestDecade; decade <= kHighestDecade; ++decade) {
    const double share = std::pow(10, decade);
    const double y = ChartY(share);
    svg.Add(decade == 0 ? "path.bound" : "path.rule")
        .Set("d", absl::StrFormat("M%g %gh%g", kChartLabel, y, kChart.x));
    AddLabel(svg, "end", {kChartLabel - 6, y + 4},
             decade == 0 ? "bound" : absl::StrCat(share, "×"));
  }
}

}  // namespace

void DrawGraph(const GraphSketch& graph, Element parent) {
  const GraphLayout layout(graph);
  const char* caption = graph.is_excerpt           ? "Its place in your model"
                        : graph.partitions_unknown ? "The graph, whose partitions are not known"
                                                   : "The graph and its partitions";
  const Element svg = AddFigure(parent, caption, layout.size());
  for (const Box& box : layout.boxes()) {
    for (const size_t source : box.sources) DrawEdge(layout.boxes()[source], box, svg);
  }
  for (const Box& box : layout.boxes()) DrawBox(box, svg);
}

void DrawErrorMap(const ErrorMap& map, Element parent) {
  // An axis of one element says nothing.
  std::vector<size_t> axes;
  size_t columns = 0;
  for (size_t axis = 0; axis < map.along_axes.size(); ++axis) {
    if (map.along_axes[axis].size() > 1) axes.push_back(axis);
    columns = std::max(columns, map.along_axes[axis].size());
  }
  if (axes.empty()) return;
  const size_t rows = map.grid.size() > 1 && map.grid.front().size() > 1 ? map.grid.size() : 0;
  const double grid_top = kStrip * static_cast<double>(axes.size()) + kCell / 2;
  const Element svg =
      AddFigure(parent,
                absl::StrCat("Wrong elements of the ", ShapeText(map.shape), " output",
                             map.before_reduction ? ", before reduction" : ""),
                {kMapLabel + kCell * static_cast<double>(columns),
                 grid_top + kCell * static_cast<double>(rows)});
  for (size_t i = 0; i < axes.size(); ++i) {
    DrawCells(absl::StrCat("along axis ", axes[i]), map.along_axes[axes[i]],
              kStrip * static_cast<double>(i), svg);
  }
  const std::string axes_label =
      absl::StrCat("axes ", map.row_axis, " ↓ ", int64_t{map.row_axis} + 1, " →");
  for (size_t row = 0; row < rows; ++row) {
    DrawCells(row == 0 ? axes_label : "", map.grid[row],
              grid_top + kCell * static_cast<double>(row), svg);
  }
}

void DrawSamples(const DatasetResult& dataset, Element parent) {
  constexpr size_t kMostCharts = 8;
  constexpr size_t kMostBars = 450;
  constexpr double kTop = 14;
  const double floor = kTop + kChart.y / 2;
  for (size_t i = 0; i < std::min(dataset.outputs.size(), kMostCharts); ++i) {
    const std::vector<double>& errors = dataset.outputs[i].errors;
    const size_t count = std::min(errors.size(), dataset.samples.size());
    if (count == 0) continue;
    double highest = 0;
    for (const double error : errors)
      highest = std::isfinite(error) ? std::max(highest, error) : highest;
    const Element svg = AddFigure(
        parent,
        absl::StrCat("The RMS error of output ", dataset.outputs[i].index, ", sample by sample"),
        {kChartLabel + kChart.x + kChartMargin, floor + 22});
    AddLabel(svg, "end", {kChartLabel - 6, kTop + 4}, absl::StrFormat("%.2g", highest));
    AddLabel(svg, "end", {kChartLabel - 6, floor + 4}, "0");
    AddLabel(svg, "start", {kChartLabel, floor + 18}, dataset.samples.front());
    AddLabel(svg, "end", {kChartLabel + kChart.x, floor + 18}, dataset.samples[count - 1]);
    // A bar may stand for several samples, and then shows the worst.
    const size_t each = (count + kMostBars - 1) / kMostBars;
    const double pitch = kChart.x * static_cast<double>(each) / static_cast<double>(count);
    for (size_t first = 0; first < count; first += each) {
      const size_t sample =
          std::max_element(&errors[first], &errors[first] + std::min(each, count - first)) -
          errors.data();
      const double share = errors[sample] > 0 ? std::fmin(errors[sample] / highest, 1) : 0;
      const double height = std::max(share * (floor - kTop), 1.0);
      const double x =
          kChartLabel + kChart.x * static_cast<double>(first) / static_cast<double>(count);
      AddRect(svg, dataset.samples[sample] == dataset.worst ? "bad" : "bar",
              {x + 0.1 * pitch, floor - height}, {0.8 * pitch, height})
          .Add("title", absl::StrFormat("%s: %.3g", dataset.samples[sample], errors[sample]));
    }
  }
}

void DrawLayers(const ModelResult& model, Element parent) {
  if (model.nodes.empty()) return;
  const double floor = ChartY(0);
  const double ceiling = floor - kChart.y;
  const Element svg = AddFigure(parent,
                                "Each node's worst error against its bound. The band below is "
                                "coloured by partition, and grey "
                                "on the CPU",
                                {kChartLabel + kChart.x + kChartMargin, floor + 38});
  DrawScale(svg);
  const double pitch = std::min(kChart.x / static_cast<double>(model.nodes.size()), 80.0);
  const auto nodes_per_label = static_cast<size_t>(std::ceil(40 / pitch));
  for (size_t i = 0; i < model.nodes.size(); ++i) {
    const NodeResult& node = model.nodes[i];
    const double x = kChartLabel + pitch * static_cast<double>(i);
    Element group = Element(svg).Add("g");
    std::string tooltip = absl::StrCat("node ", node.index, ", ", node.op);
    const bool fails = node.outcome == Outcome::kFailed || node.outcome == Outcome::kKnown;
    // It may be right alone, and its bar may be too thin to see.
    if (fails) {
      const double width = std::max(pitch, 7.0);
      AddRect(group, "spot", {x + (pitch - width) / 2, ceiling}, {width, floor - ceiling});
    }
    if (node.error_share) {
      const double top = std::min(ChartY(*node.error_share), floor - 1);
      AddRect(group, fails ? "bad" : "bar", {x + 0.1 * pitch, top}, {0.8 * pitch, floor - top});
      absl::StrAppendFormat(&tooltip, ": %.3g of its bound", *node.error_share);
    }
    AddRect(group, "lane." + PartitionClass(node.partition), {x, floor + 6}, {pitch, 12});
    group.Add("title", tooltip);
    if (i % nodes_per_label == 0) {
      AddLabel(svg, "middle", {x + pitch / 2, floor + 33}, absl::StrCat(node.index));
    }
  }
}

}  // namespace delcheck
