// What a graph compiler meets: the blocks of real networks, each near miss of them, every short
// chain of operators, and big graphs.
#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/blocks/variations.h"
#include "harness/cases/tidy.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/programs.h"

namespace delcheck {
namespace {

// The quick level has one in so many of the first type's near misses.
constexpr int kQuickShare = 24;

Array Redrawn(const Array& array, size_t axis, int size, Random& random) {
  const std::vector<double> pool = ToNumbers(array);
  Shape shape = array.shape;
  shape[axis] = size;
  std::vector<double> numbers(ElementCount(shape));
  for (double& number : numbers) number = random.Pick(pool);
  return MakeArray(array.type, shape, numbers);
}

// Adds each input set that the graph takes of these: one axis longer by one, or twice as long, in
// all inputs that share it, or of size 1 in one input. The first set comes again at the end.
void AddResizes(BuiltGraph& built, Random& random) {
  std::vector<std::vector<Array>>& sets = built.sample.input_sets;
  const std::vector<Array> first = sets.front();
  const auto offer = [&](const std::vector<Array>& inputs) {
    Case trial{{}, built.sample.model, {inputs}};
    Graph& graph = trial.model.graphs.front();
    for (size_t i = 0; i < inputs.size(); ++i)
      graph.tensors[graph.inputs[i]].shape = inputs[i].shape;
    trial.steps = PlainSteps(trial.model, trial.input_sets);
    if (!InferShapes(trial) && TidyModel(trial)) sets.push_back(inputs);
  };
  const Shape shape = first.front().shape;
  // More channels would make a convolution a grouped one, which is another network.
  const bool convolves =
      absl::c_any_of(built.sample.model.graphs.front().nodes,
                     [](const Node& node) { return node.op == kTfLiteBuiltinConv2d; });
  for (size_t axis = 0; axis + convolves < shape.size(); ++axis) {
    std::vector<Array> longer = first;
    std::vector<Array> doubled = first;
    for (size_t i = 0; i < first.size(); ++i) {
      if (first[i].shape.size() != shape.size() || first[i].shape[axis] != shape[axis]) continue;
      longer[i] = Redrawn(first[i], axis, shape[axis] + 1, random);
      doubled[i] = Redrawn(first[i], axis, 2 * shape[axis], random);
      if (first.size() == 1 || shape[axis] == 1 || i > 1) continue;
      std::vector<Array> thinner = first;
      thinner[i] = Redrawn(first[i], axis, 1, random);
      offer(thinner);
    }
    offer(longer);
    if (shape[axis] > 1) offer(doubled);
  }
  sets.push_back(first);
}

// The first run gets a signal that has barely begun.
void AddQuietStart(BuiltGraph& built, Random& /*random*/) {
  constexpr double kQuiet = 1.0 / 64;
  std::vector<std::vector<Array>>& sets = built.sample.input_sets;
  sets.push_back(sets.front());
  Array& input = sets.front().front();
  std::vector<double> numbers = ToNumbers(input);
  for (double& number : numbers)
    number = input.type == kTfLiteFloat32 ? number * kQuiet : numbers.front();
  input = MakeArray(input.type, input.shape, numbers);
}

void Surround(const std::vector<std::string>& texts, Program& program, Random& random) {
  if (texts.empty()) return;
  program.Prepend(random.Pick(texts));
  program.Append(random.Pick(texts));
}

enum class Use { kOnce, kResized, kLong };

class Networks {
 public:
  Networks(SuiteBuilder& suite, const ClaimedOperators& claimed, size_t rank)
      : suite_(suite), claimed_(claimed), rank_(rank) {}

  void AddAll() {
    for (const NetworkBlock& block : AllBlocks()) {
      Program program = ParseProgram(absl::StrCat("1 data=", block.data, ":", block.statements));
      const OperatorList ops = program.Operators();
      // What the delegate leaves to the CPU cuts the pattern.
      if (2 * absl::c_count_if(ops, [this](auto op) { return Claims(op); }) > ops.size())
        AddBlock(block.name, std::move(program), ShapesOfRank(block.rank));
    }
    for (const TfLiteBuiltinOperator op : claimed_.ops) {
      const bool is_binary = Describe(op).kind == OperatorKind::kArithmetic;
      AddBlock("copies", ParseProgram("1:" + OperatorName(op) + (is_binary ? " c.channel" : "")),
               ShapesOfRank(4));
      if (is_binary)
        AddBlock("copies-of-two-inputs", ParseProgram("1:" + OperatorName(op) + " y"),
                 ShapesOfRank(4));
    }
    for (const TfLiteBuiltinOperator op : claimed_.ops) AddAtScale(op);
    AddWalks();
    AddBigGraphs();
  }

 private:
  bool Claims(TfLiteBuiltinOperator op) const { return absl::c_linear_search(claimed_.ops, op); }

  // The first type gets the most, and after the second only the deep level has it all.
  Level From(Level first, Level second, Level others) const {
    return rank_ == 0 ? first : rank_ == 1 ? second : others;
  }

  // Many a rewrite leaves the graph's own inputs and outputs alone.
  std::vector<std::string> Surroundings() const {
    std::vector<std::string> texts;
    if (Claims(kTfLiteBuiltinAdd)) texts.emplace_back("ADD c.positive");
    if (Claims(kTfLiteBuiltinMul)) texts.emplace_back("MUL c.positive");
    if (Claims(kTfLiteBuiltinReshape)) texts.emplace_back("RESHAPE like=x");
    return texts;
  }

  void Add(const std::string& kind, const std::shared_ptr<const Program>& base, const Shape& shape,
           const std::string& label, Level level, std::function<void(Program&, Random&)> change,
           Use use = Use::kOnce) {
    if (level > suite_.request().level) return;
    auto write = [base, shape, change = std::move(change)](Random& random) {
      Program program = *base;
      program.shape = shape;
      change(program, random);
      return program;
    };
    const PlannedGraph graph =
        ProgramGraph(suite_.request(), claimed_.type, base->Operators(), label, std::move(write));
    constexpr size_t kRuns = 140;
    if (use == Use::kLong)
      return suite_.Add(kind, graph.Then("long-use", AddQuietStart).From(level), {ManyRuns(kRuns)});
    suite_.Add(kind, (use == Use::kResized ? graph.Then("resized", AddResizes) : graph).From(level),
               {});
  }

  void AddBlock(const std::string& kind, Program program, const std::vector<Shape>& shapes) {
    const auto base = std::make_shared<const Program>(std::move(program));
    const auto keep = [](Program&, Random&) {};
    const auto surround = [texts = around_](Program& varied, Random& random) {
      Surround(texts, varied, random);
    };
    for (const Shape& shape : base->statements.size() > 1 ? shapes : std::vector<Shape>()) {
      const std::string label = "in=" + ShapeText(shape);
      const Level level = shape == shapes[1] ? From(Level::kQuick, Level::kQuick, Level::kStandard)
                                             : Level::kStandard;
      Add(kind, base, shape, label, level, keep);
      Add(kind, base, shape, label + ",surrounded",
          From(Level::kStandard, Level::kStandard, Level::kDeep), surround);
    }
    Add(kind, base, shapes.front(), "in=" + ShapeText(shapes.front()),
        From(Level::kStandard, Level::kStandard, Level::kDeep), keep, Use::kResized);
    Add(kind, base, shapes.front(), "in=" + ShapeText(shapes.front()),
        From(Level::kStandard, Level::kDeep, Level::kDeep), keep, Use::kLong);

    Shape real = shapes.front();
    for (size_t axis = 1; axis < real.size(); ++axis) real[axis] = real.size() == 4 ? 42 : 192;
    Add(kind, base, real, "in=" + ShapeText(real), Level::kDeep, keep);

    const auto variations = std::make_shared<const std::vector<Variation>>(
        VariationsOf(*base, claimed_.is_quantized()));
    for (const Variation& variation : *variations) {
      const std::string label = variation.Label();
      const bool is_quick = Random(0, kind + label).Int(1, kQuickShare) == 1;
      // Near misses of a long quantized block could seldom be judged.
      const bool is_long = claimed_.is_quantized() && base->statements.size() > 4;
      Add(kind, base, shapes.front(), label,
          From(is_quick ? Level::kQuick : Level::kStandard,
               is_long ? Level::kDeep : Level::kStandard, Level::kDeep),
          [variation, surround](Program& varied, Random& random) {
            variation.ApplyTo(varied);
            if (variation.statement >= 0 && random.Chance(0.3)) surround(varied, random);
          });
    }
    // Several changes at once, in any shape.
    constexpr int kStandardMixes = 6;
    for (int i = 0; i < 8 * kStandardMixes; ++i) {
      const Level level = i < kStandardMixes ? Level::kStandard : Level::kDeep;
      Add(kind, base, shapes[i % shapes.size()], absl::StrCat("mix=", i),
          From(level, level, Level::kDeep), [variations](Program& varied, Random& random) {
            std::vector<Variation> some = {random.Pick(*variations), random.Pick(*variations),
                                           random.Pick(*variations)};
            // From the back, since a new reader moves the statements after it.
            absl::c_stable_sort(some, [](auto& a, auto& b) { return a.statement > b.statement; });
            for (const Variation& each : some) each.ApplyTo(varied);
          });
    }
  }

  // A compiler picks another kernel, or cuts the work in pieces, from some size on. Each option has
  // to be right there too.
  void AddAtScale(TfLiteBuiltinOperator op) {
    if (!IsCommon(op)) return;
    const bool is_binary = Describe(op).kind == OperatorKind::kArithmetic;
    const std::string statement = OperatorName(op) + (is_binary ? " c.channel" : "");
    const Level usual = From(Level::kStandard, Level::kStandard, Level::kDeep);
    for (const auto& [text, level] :
         {std::pair("1x6x6x72 dense=1:" + statement, usual),
          {"1x2x2x600 dense=1:" + statement + " n=8", usual},
          {"1x66x65x16:" + statement, From(Level::kStandard, Level::kDeep, Level::kDeep)}}) {
      const auto base = std::make_shared<const Program>(ParseProgram(text));
      // Inner tensors may share memory. Only the smallest is cheap enough to try that too.
      const auto texts = base->shape.back() == 72 && !claimed_.is_quantized()
                             ? around_
                             : std::vector<std::string>();
      for (const std::string& change :
           ChangesOf(base->statements.front(), claimed_.is_quantized())) {
        Add("at-scale", base, base->shape, absl::StrCat("in=", ShapeText(base->shape), ",", change),
            level, [change, texts](Program& varied, Random& random) {
              Variation{0, change}.ApplyTo(varied);
              Surround(texts, varied, random);
            });
      }
    }
  }

  void AddWalks(size_t most_ops, size_t order, Level level) {
    if (level > suite_.request().level) return;
    OperatorList ops = claimed_.ops;
    ops.resize(std::min(ops.size(), most_ops));
    // The bounds of a quantized chain widen with each step.
    for (const OperatorList& walk : Walks(ops, order, claimed_.is_quantized() ? 4 : 6)) {
      if (!walks_.insert(walk).second) continue;
      const auto write = [walk, is_quantized = claimed_.is_quantized()](Random& random) {
        return WalkProgram(walk, is_quantized, random);
      };
      suite_.Add("walk", ProgramGraph(suite_.request(), claimed_.type, walk, "", write).From(level),
                 {});
    }
  }

  void AddWalks() {
    AddWalks(8, 2, From(Level::kQuick, Level::kQuick, Level::kStandard));
    AddWalks(claimed_.ops.size(), 2, From(Level::kStandard, Level::kStandard, Level::kDeep));
    AddWalks(claimed_.is_quantized() ? 11 : 20, 3,
             From(Level::kStandard, Level::kStandard, Level::kDeep));
    AddWalks(claimed_.is_quantized() ? 16 : 32, 3, From(Level::kDeep, Level::kDeep, Level::kDeep));
  }

  void AddBigGraphs() {
    for (const auto& [size, level] :
         {std::pair(20, From(Level::kQuick, Level::kStandard, Level::kStandard)),
          {70, From(Level::kStandard, Level::kStandard, Level::kDeep)},
          {270, From(Level::kStandard, Level::kDeep, Level::kDeep)}}) {
      if (level > suite_.request().level) continue;
      for (BigGraph& big : BigGraphs(claimed_.ops, claimed_.is_quantized(), size)) {
        const Shape shape = big.program.shape;
        Add("big-" + big.name, std::make_shared<const Program>(std::move(big.program)), shape,
            absl::StrCat("size=", size), level, [](Program&, Random&) {});
      }
    }
  }

  SuiteBuilder& suite_;
  const ClaimedOperators& claimed_;
  const size_t rank_;  // Of the type, among those that are claimed.
  const std::vector<std::string> around_ = Surroundings();
  std::set<OperatorList> walks_;
};

}  // namespace

std::vector<PlannedCase> PlanNetworks(const SuiteRequest& request, const Profile& profile) {
  SuiteBuilder suite("networks", request, profile);
  size_t rank = 0;
  for (const ClaimedOperators& claimed : ClaimedOperatorsOf(profile))
    Networks(suite, claimed, rank++).AddAll();
  return std::move(suite).Take();
}

}  // namespace delcheck
