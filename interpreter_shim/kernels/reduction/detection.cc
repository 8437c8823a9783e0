// TFLite_Detection_PostProcess: decodes boxes against their anchors, and keeps the best of those
// that overlap.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/flex_map.h"

namespace delcheck::reduction {
namespace {

enum Input { kEncodings, kScores, kAnchors };

struct Settings {
  int detections = 0;
  int classes_per_box = 0;
  int boxes_per_class = 0;
  int classes = 0;
  bool per_class = false;  // Otherwise a box competes with its best score.
  double least_score = 0;
  double most_overlap = 0;
  std::array<double, 4> scales = {};
};

Settings SettingsOf(const Call& call) {
  const FlexMap given({call.custom_options.begin(), call.custom_options.end()});
  const auto count = [&](const char* key, double absent) {
    return static_cast<int>(std::fmin(std::fmax(given.Number(key, absent), 0), 0x1p15));
  };
  return {count("max_detections", 0),
          count("max_classes_per_detection", 0),
          count("detections_per_class", 100),
          count("num_classes", 0),
          given.Number("use_regular_nms", 0) != 0,
          given.Number("nms_score_threshold", 0),
          given.Number("nms_iou_threshold", 0),
          {given.Number("y_scale", 0), given.Number("x_scale", 0), given.Number("h_scale", 0),
           given.Number("w_scale", 0)}};
}

absl::StatusOr<std::vector<Shape>> DetectionShapes(const Call& call) {
  const Settings settings = SettingsOf(call);
  const Shape& encodings = call.input(kEncodings).shape;
  const Shape& scores = call.input(kScores).shape;
  DELCHECK_RETURN_IF_ERROR(
      Require(encodings.size() == 3 && scores.size() == 3 && encodings[0] == 1 && scores[0] == 1 &&
                  encodings[2] >= 4 && scores[1] == encodings[1] &&
                  call.input(kAnchors).shape == Shape{encodings[1], 4},
              "it takes one image, with an encoding, scores and an anchor for each box"));
  // A first class may stand for the background.
  DELCHECK_RETURN_IF_ERROR(Require(settings.classes > 0 && settings.classes_per_box > 0 &&
                                       scores[2] >= settings.classes &&
                                       scores[2] <= settings.classes + 1,
                                   "its options do not fit its scores"));
  for (const TensorFormat& output : call.outputs)
    DELCHECK_RETURN_IF_ERROR(CheckType(output, "an output", {kTfLiteFloat32}));
  const int slots = settings.detections * settings.classes_per_box;
  return std::vector<Shape>{{1, slots, 4}, {1, slots}, {1, slots}, {1}};
}

struct Box {
  std::array<double, 4> edges;  // Top, left, bottom and right.
  double error = 0;

  double Area() const { return (edges[2] - edges[0]) * (edges[3] - edges[1]); }
};

struct Candidate {
  int box = 0;
  int label = 0;
  double score = 0;
  double radius = 0;
};

class Detector {
 public:
  explicit Detector(const Call& call) : call_(call), settings_(SettingsOf(call)) {
    for (int box = 0; box < call.input(kAnchors).shape[0]; ++box) boxes_.push_back(Decode(box));
  }

  void Detect(std::vector<Result>& results) {
    for (Result& result : results) result.errors.assign(result.values.size(), kInfinity);
    const std::vector<Candidate> kept = settings_.per_class ? BestOfEachClass() : BestBoxes();
    for (size_t i = 0; i < kept.size(); ++i) {
      if (settings_.per_class) {
        Write(kept[i], i, results);
        continue;
      }
      size_t slot = i * settings_.classes_per_box;
      for (const Candidate& each : BestClasses(kept[i].box)) Write(each, slot++, results);
    }
    results[3] = {{static_cast<double>(kept.size())}, {0}};
    for (Result& result : results) {
      if (is_doubtful_) absl::c_fill(result.errors, kInfinity);
    }
  }

 private:
  Box Decode(int64_t index) const {
    const Operand& encodings = call_.input(kEncodings);
    const Operand& anchors = call_.input(kAnchors);
    // Two quotients, an exponential, and a few products and sums.
    const double relative = call_.arithmetic == nullptr ? 0 : Gamma(*call_.arithmetic, 32);
    Box box;
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t code = index * encodings.shape[2] + axis;
      const int64_t anchor = 4 * index + axis;
      const double size = anchors.values[anchor + 2];
      const double shift = encodings.values[code] / settings_.scales[axis];
      const double half = std::exp(encodings.values[code + 2] / settings_.scales[axis + 2]) / 2;
      box.edges[axis] = anchors.values[anchor] + size * (shift - half);
      box.edges[axis + 2] = anchors.values[anchor] + size * (shift + half);
      const double moved =
          encodings.radius(code) / std::abs(settings_.scales[axis]) +
          half * std::expm1(encodings.radius(code + 2) / std::abs(settings_.scales[axis + 2]));
      const double reach = std::abs(shift) + half + moved;
      box.error = std::max(
          box.error, anchors.radius(anchor) + anchors.radius(anchor + 2) * reach +
                         std::abs(size) * moved +
                         relative * (std::abs(anchors.values[anchor]) + std::abs(size) * reach));
    }
    return box;
  }

  Candidate CandidateOf(int box, int label) const {
    const Operand& scores = call_.input(kScores);
    const int64_t at = int64_t{box + 1} * scores.shape[2] - settings_.classes + label;
    const double score = static_cast<float>(scores.values[at]);
    return {box, label, std::isnan(score) ? -kInfinity : score, scores.radius(at)};
  }

  static void SortByScore(std::vector<Candidate>& all) {
    absl::c_stable_sort(all,
                        [](const Candidate& a, const Candidate& b) { return a.score > b.score; });
  }

  void DoubtOrder(const std::vector<Candidate>& sorted, size_t count) {
    for (size_t i = 0; i < count && i + 1 < sorted.size(); ++i)
      is_doubtful_ |=
          sorted[i].score - sorted[i + 1].score <= sorted[i].radius + sorted[i + 1].radius;
  }

  void KeepBest(std::vector<Candidate>& all, size_t count) {
    SortByScore(all);
    DoubtOrder(all, count);
    all.resize(std::min(all.size(), count));
  }

  std::vector<Candidate> ClassesOf(int box) const {
    std::vector<Candidate> all(settings_.classes);
    for (int label = 0; label < settings_.classes; ++label) all[label] = CandidateOf(box, label);
    return all;
  }

  std::vector<Candidate> BestClasses(int box) {
    std::vector<Candidate> all = ClassesOf(box);
    KeepBest(all, settings_.classes_per_box);
    return all;
  }

  bool Overlap(const Box& a, const Box& b) {
    if (a.Area() <= 0 || b.Area() <= 0) return false;
    const auto common = [&](int axis) {
      return std::max(
          std::min(a.edges[axis + 2], b.edges[axis + 2]) - std::max(a.edges[axis], b.edges[axis]),
          0.0);
    };
    const double shared = common(0) * common(1);
    const double excess = shared - settings_.most_overlap * (a.Area() + b.Area() - shared);
    // Each of the areas moves by at most its outline times the error of an edge.
    double outline = 0;
    for (const Box* box : {&a, &b})
      outline += 2 * (box->edges[2] - box->edges[0] + box->edges[3] - box->edges[1]);
    is_doubtful_ |= !(std::abs(excess) > 3 * outline * std::max(a.error, b.error));
    return excess > 0;
  }

  std::vector<Candidate> Suppress(std::vector<Candidate> all, size_t most) {
    SortByScore(all);
    std::vector<Candidate> kept;
    size_t seen = 0;
    for (; seen < all.size() && kept.size() < most; ++seen) {
      const Candidate& next = all[seen];
      is_doubtful_ |= std::abs(next.score - settings_.least_score) < next.radius;
      if (next.score < settings_.least_score) break;
      const auto covers = [&](const Candidate& better) {
        return Overlap(boxes_[better.box], boxes_[next.box]);
      };
      if (absl::c_none_of(kept, covers)) kept.push_back(next);
    }
    DoubtOrder(all, seen);
    return kept;
  }

  std::vector<Candidate> BestBoxes() {
    std::vector<Candidate> all(boxes_.size());
    for (int box = 0; box < all.size(); ++box) {
      const std::vector<Candidate> classes = ClassesOf(box);
      all[box] = *absl::c_max_element(
          classes, [](const auto& a, const auto& b) { return a.score < b.score; });
    }
    return Suppress(std::move(all), settings_.detections);
  }

  std::vector<Candidate> BestOfEachClass() {
    std::vector<Candidate> kept;
    for (int label = 0; label < settings_.classes; ++label) {
      std::vector<Candidate> all(boxes_.size());
      for (int box = 0; box < all.size(); ++box) all[box] = CandidateOf(box, label);
      absl::c_copy(
          Suppress(std::move(all), std::min(settings_.boxes_per_class, settings_.detections)),
          std::back_inserter(kept));
    }
    KeepBest(kept, settings_.detections);
    return kept;
  }

  // The slots that nothing fills may hold anything.
  void Write(const Candidate& found, size_t slot, std::vector<Result>& results) const {
    absl::c_copy(boxes_[found.box].edges, &results[0].values[4 * slot]);
    std::fill_n(&results[0].errors[4 * slot], 4, boxes_[found.box].error);
    results[1].values[slot] = found.label;
    results[1].errors[slot] = 0;
    results[2].values[slot] = found.score;
    results[2].errors[slot] = 2 * found.radius;
  }

  const Call& call_;
  const Settings settings_;
  std::vector<Box> boxes_;
  bool is_doubtful_ = false;  // A tie or legal rounding may lead to other detections.
};

absl::Status Detect(const Call& call, std::vector<Result>& results) {
  Detector(call).Detect(results);
  return absl::OkStatus();
}

}  // namespace

Kernel DetectionKernel() { return Kernel(kTfLiteBuiltinCustom, DetectionShapes, Detect).Inputs(3); }

}  // namespace delcheck::reduction
