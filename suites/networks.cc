// What a graph compiler meets: the blocks of real networks, each near miss of them, every short
// chain of operators, and big graphs.
#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "graphs/blocks/variations.h"
#include "graphs/composites.h"
#include "graphs/control_flow.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/programs.h"
#include "suites/uses.h"

namespace delcheck {
namespace {

// The quick level has one in so many of the first type's near misses.
constexpr int kQuickShare = 24;

void Surround(const std::vector<std::string>& texts, Program& program, Random& random) {
  if (texts.empty()) return;
  program.Prepend(random.Pick(texts));
  program.Append(random.Pick(texts));
}

template <bool Stored>
void KeepState(BuiltGraph& built, Random& /*random*/) {
  CarryThroughVariable(built.sample, Stored);
}

struct Use {
  const char* label = "";
  void (*prepare)(BuiltGraph&, Random&) = [](BuiltGraph&, Random&) {};
  int input_sets = 1;
  size_t runs = 0;  // Or else each input set runs once.
  bool resizes = false;
};

constexpr Use kResized = {"resized", AddResizes, /*input_sets=*/1, /*runs=*/0, /*resizes=*/true};
constexpr Use kLong = {"long-use", AddQuietStart, /*input_sets=*/1, /*runs=*/140};
constexpr Use kCarried = {"carried", KeepState<false>, /*input_sets=*/2};
constexpr Use kStored = {"stored", KeepState<true>, /*input_sets=*/2};

class Networks {
 public:
  Networks(SuiteBuilder& suite, const ClaimedOperators& claimed)
      : suite_(suite), claimed_(claimed) {}

  void AddAll() {
    for (const NetworkBlock& block : AllBlocks()) {
      Program program = ParseProgram(absl::StrCat("1 data=", block.data, ":", block.statements));
      const OperatorList ops = program.Operators();
      // What the delegate leaves to the CPU cuts the pattern.
      if (2 * absl::c_count_if(ops, [this](auto op) { return Claims(op); }) > ops.size())
        AddBlock(block.name, std::move(program), Shapes(block.rank));
    }
    for (const TfLiteBuiltinOperator op : claimed_.ops) {
      AddBlock("copies", LoneProgram("1", op), Shapes(4));
      if (Describe(op).kind == OperatorKind::kArithmetic)
        AddBlock("copies-of-two-inputs", ParseProgram("1:" + OperatorName(op) + " y"), Shapes(4));
      AddAtScale(op);
      AddAroundState(op);
      AddShapeArithmetic(op);
      AddLoop(op);
    }
    if (!claimed_.is_quantized()) AddPoles();
    AddWalks();
    AddBigGraphs();
  }

 private:
  bool Claims(TfLiteBuiltinOperator op) const { return absl::c_linear_search(claimed_.ops, op); }

  // The near misses have the first.
  std::vector<Shape> Shapes(int rank) const {
    std::vector<Shape> shapes = ShapesOfRank(rank);
    if (claimed_.needs_round_sizes) std::swap(shapes.front(), shapes.back());
    return shapes;
  }

  // The first type gets the most, and after the second only the deep level has it all.
  Level From(Level first, Level second, Level others) const {
    return claimed_.rank == 0 ? first : claimed_.rank == 1 ? second : others;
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
           const Use& use = {}) {
    if (level > suite_.request().level) return;
    auto write = [base, shape, use, change = std::move(change)](Random& random) {
      Program program = *base;
      if (use.resizes) program.attributes.Set("resizable=1");
      program.shape = shape;
      change(program, random);
      return program;
    };
    const PlannedGraph graph = ProgramGraph(suite_.request(), claimed_.type, base->Operators(),
                                            label, std::move(write), use.input_sets);
    suite_.Add(kind, graph.Then(use.label, use.prepare).From(level),
               {use.runs > 0 ? ManyRuns(use.runs) : std::vector<Step>()});
  }

  void AddBlock(const std::string& kind, Program program, const std::vector<Shape>& shapes) {
    const auto base = std::make_shared<const Program>(std::move(program));
    const auto keep = [](Program&, Random&) {};
    const auto surround = [texts = around_](Program& varied, Random& random) {
      Surround(texts, varied, random);
    };
    for (const Shape& shape : base->statements.size() > 1 ? shapes : std::vector<Shape>()) {
      const std::string label = "in=" + ShapeText(shape);
      const Level level = shape == shapes[claimed_.needs_round_sizes ? 0 : 1]
                              ? From(Level::kQuick, Level::kQuick, Level::kStandard)
                              : Level::kStandard;
      Add(kind, base, shape, label, level, keep);
      Add(kind, base, shape, label + ",surrounded",
          From(Level::kStandard, Level::kStandard, Level::kDeep), surround);
    }
    Add(kind, base, shapes.front(), "in=" + ShapeText(shapes.front()),
        From(Level::kStandard, Level::kStandard, Level::kDeep), keep, kResized);
    Add(kind, base, shapes.front(), "in=" + ShapeText(shapes.front()),
        From(Level::kStandard, Level::kDeep, Level::kDeep), keep, kLong);

    const bool is_lone = base->statements.size() == 1;
    const bool has_two_inputs = absl::c_any_of(base->statements, [](const Statement& each) {
      return absl::c_linear_search(each.operands, "y");
    });
    if (has_two_inputs && !is_lone)
      Add(kind, base, shapes.front(), "", From(Level::kStandard, Level::kStandard, Level::kDeep),
          keep, kCarried);
    // A table of nodes moves when it grows past a power of two, which a rewrite may make it do.
    const int spare = 64 - static_cast<int>(base->statements.size());
    Add(kind, base, shapes.front(), "nodes=64",
        From(is_lone ? Level::kDeep : Level::kStandard, Level::kDeep, Level::kDeep),
        [spare, ops = claimed_.ops](Program& varied, Random&) {
          varied.Prepend(NeutralSteps(ops, spare));
        });

    Shape real = shapes.front();
    for (size_t axis = 1; axis < real.size(); ++axis) real[axis] = real.size() == 4 ? 42 : 192;
    Add(kind, base, real, "in=" + ShapeText(real), Level::kDeep, keep);

    if (From(Level::kQuick, Level::kStandard, Level::kDeep) > suite_.request().level) return;
    const auto variations = std::make_shared<const std::vector<Variation>>(
        VariationsOf(*base, claimed_.is_quantized()));
    for (const Variation& variation : *variations) {
      const std::string label = variation.Label();
      const bool is_quick =
          Random(0, kind + label).Int(1, claimed_.needs_round_sizes && is_lone ? 2 : kQuickShare) ==
          1;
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
    const Level usual = From(Level::kStandard, Level::kStandard, Level::kDeep);
    const bool round = claimed_.needs_round_sizes;
    // Inner tensors may share memory. Only the smallest is cheap enough to try that too.
    const std::vector<std::string> none;
    for (const auto& [head, rest, level, around] :
         {std::tuple(round ? "1x6x6x80 dense=1" : "1x6x6x72 dense=1", "", usual,
                     claimed_.is_quantized() ? none : around_),
          {round ? "1x2x2x608 dense=1" : "1x2x2x600 dense=1", round ? "n=16" : "n=8", usual, none},
          {"1x66x65x16", "", From(Level::kStandard, Level::kDeep, Level::kDeep), none}}) {
      if (level > suite_.request().level) continue;
      const auto base = std::make_shared<const Program>(LoneProgram(head, op, rest));
      for (const std::string& change :
           ChangesOf(base->statements.front(), claimed_.is_quantized())) {
        Add("at-scale", base, base->shape, absl::StrCat("in=", ShapeText(base->shape), ",", change),
            level, [change, texts = around](Program& varied, Random& random) {
              Variation{0, change}.ApplyTo(varied);
              Surround(texts, varied, random);
            });
      }
    }
  }

  // A variable is read after its next value is made, and before that is stored.
  void AddAroundState(TfLiteBuiltinOperator op) {
    Program program = LoneProgram("1", op);
    program.statements.push_back(program.statements.front());
    program.statements.back().name = "of_state";
    program.statements.back().operands.front() = "y";
    const auto base = std::make_shared<const Program>(std::move(program));
    for (const Use& use : {kCarried, kStored})
      Add(
          "state", base, Shapes(4).front(), "",
          From(op == kTfLiteBuiltinAdd ? Level::kQuick : Level::kStandard, Level::kStandard,
               Level::kDeep),
          [](Program&, Random&) {}, use);
  }

  // What exporters put between layers where the batch is open.
  void AddShapeArithmetic(TfLiteBuiltinOperator op) {
    if (!IsCommon(op) || claimed_.is_quantized()) return;
    const Level level = From(Level::kStandard, Level::kDeep, Level::kDeep);
    const auto keep = [](Program&, Random&) {};
    const std::string batch = "SHAPE a; STRIDED_SLICE from=0 to=1 shrink=1 sizes=1;";
    for (const auto& [kind, text] :
         {std::pair("open-batch",
                    batch + "p=PACK -1 axis=0; RESHAPE a sizes=p; FULLY_CONNECTED n=3"),
          {"open-size", "SHAPE a; REDUCE_PROD keep=0 sizes=1; p=PACK 1 axis=0; RESHAPE a sizes=p"},
          {"initial-state", batch + "PACK 4 axis=0; FILL sizes=1; MUL c.channel; ADD a 1"},
          {"filled-alike", "SHAPE a; FILL sizes=1; MUL a _"}}) {
      Program program = LoneProgram("1", op);
      program.statements.front().name = "a";
      program.Append(text);
      Add(kind, std::make_shared<const Program>(std::move(program)), Shapes(4).back(), "", level,
          keep);
    }
  }

  void AddLoop(TfLiteBuiltinOperator op) {
    if (Describe(op).kind == OperatorKind::kConversion) return;
    const auto twice = [op, shape = Shapes(4).front()](Random&) {
      Program program = LoneProgram(ShapeText(shape), op);
      program.Append(OperatorName(op));
      return program;
    };
    const auto loop = [op](BuiltGraph& built, Random&) {
      const std::vector<Node>& nodes = built.sample.model.graphs.front().nodes;
      InsertLoopAfter(built.sample, absl::c_find_if(nodes, [op](const Node& node) {
                                      return node.op == op;
                                    })->outputs.front());
    };
    suite_.Add("around-loop",
               ProgramGraph(suite_.request(), claimed_.type, {op}, "", twice)
                   .Then("", loop)
                   .From(From(Level::kStandard, Level::kDeep, Level::kDeep)),
               {});
  }

  // An infinity on the way to a finite result, at run time or among the constants that are folded.
  void AddPoles() {
    for (const char* text : {"RSQRT; MINIMUM y", "LOG; MAXIMUM y", "DIV 1 x; MINIMUM y"}) {
      const auto base =
          std::make_shared<const Program>(ParseProgram(absl::StrCat("1 poles=1:", text)));
      if (!absl::c_all_of(base->Operators(), [this](auto op) { return Claims(op); })) continue;
      for (const std::string source : {"input=runtime", "input=const"}) {
        // The processor's own minimum lets a NaN through in one position only.
        for (const std::string order : {"operands=kept", "operands=swapped"}) {
          Add("pole", base, Shapes(2).front(), absl::StrCat(source, ",", order), Level::kStandard,
              [source, order](Program& varied, Random&) {
                varied.attributes.Set(source);
                if (order == "operands=swapped") Variation{1, order}.ApplyTo(varied);
              });
        }
      }
    }
  }

  // Through each chain of the `first` operators, and through each that is no rarer in real models
  // than one of the operator with that `rank` alone.
  void AddWalks(size_t order, size_t first, double rank, Level level) {
    if (level > suite_.request().level) return;
    // By Zipf's law, which fits best with the ranks moved up by a few.
    constexpr double kOffset = 3;
    std::vector<double> rarities;
    for (const TfLiteBuiltinOperator op : claimed_.ops)
      rarities.push_back(
          (static_cast<double>(&Describe(op) - ProgramOperators().data()) + kOffset) /
          (rank + kOffset));
    const auto is_wanted = [&](absl::Span<const size_t> chain) {
      double rarity = 1;
      for (const size_t position : chain) rarity *= rarities[position];
      return rarity <= 1 || *absl::c_max_element(chain) < first;
    };
    // The bounds of a quantized chain widen with each step.
    for (const OperatorList& walk :
         Walks(claimed_.ops, order, claimed_.is_quantized() ? 4 : 6, is_wanted))
      AddWalk(walk, level, /*drafts=*/2);
  }

  void AddWalk(const OperatorList& walk, Level level, int drafts) {
    if (!walks_.insert(walk).second) return;
    const auto write = [walk, round = claimed_.needs_round_sizes,
                        is_quantized = claimed_.is_quantized()](Random& random) {
      const Shape shape = round ? Shape{1, 4, 4, 16}
                                : random.Pick<Shape>({{1, 4, 4, 4}, {1, 6, 6, 6}, {2, 3, 5, 4}});
      return WalkProgram(walk, shape, is_quantized, random);
    };
    Script script;
    script.offers_cuts = true;
    suite_.Add(
        "walk",
        ProgramGraph(suite_.request(), claimed_.type, walk, "", write, 1, drafts).From(level),
        script);
  }

  // In a longer walk, a node would often come between these two to make the operand fit.
  void AddAwkwardPairs() {
    const OperatorList add_axis = {kTfLiteBuiltinExpandDims, kTfLiteBuiltinPack};
    const OperatorList choosy = {kTfLiteBuiltinSqrt, kTfLiteBuiltinRsqrt, kTfLiteBuiltinLog,
                                 kTfLiteBuiltinDepthToSpace};
    for (const TfLiteBuiltinOperator first : claimed_.ops) {
      // No other case lets a delegate have the operator that cuts graphs.
      if (suite_.profile().claims_cut_operator)
        AddWalk({first, kCutOperator, first}, From(Level::kStandard, Level::kDeep, Level::kDeep),
                /*drafts=*/4);
      for (const TfLiteBuiltinOperator second : claimed_.ops) {
        if (absl::c_linear_search(add_axis, first) || absl::c_linear_search(choosy, second))
          AddWalk({first, second}, From(Level::kStandard, Level::kDeep, Level::kDeep),
                  /*drafts=*/12);
      }
    }
  }

  void AddWalks() {
    const Level standard = From(Level::kStandard, Level::kStandard, Level::kDeep);
    const bool is_quantized = claimed_.is_quantized();
    AddWalks(2, 8, 0, From(Level::kQuick, Level::kQuick, Level::kStandard));
    AddWalks(2, claimed_.ops.size(), 0, standard);
    AddAwkwardPairs();
    AddWalks(3, is_quantized ? 10 : 14, is_quantized ? 3 : 11.5, standard);
    AddWalks(3, is_quantized ? 16 : 24, is_quantized ? 7 : 16, Level::kDeep);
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
  const std::vector<std::string> around_ = Surroundings();
  std::set<OperatorList> walks_;
};

// A delegate may claim them whole, or the nodes of their decompositions.
void AddComposites(SuiteBuilder& suite) {
  for (const CompositeCase& composite : CompositeCases()) {
    const auto draw = [composite](Random& random) -> absl::StatusOr<BuiltGraph> {
      DELCHECK_ASSIGN_OR_RETURN(Sample sample, BuildComposite(composite, random));
      return BuiltGraph{std::move(sample)};
    };
    suite.Add("composite",
              {absl::StrCat("float32/", composite.name, "/", composite.form), composite.name,
               "float32", composite.level, draw},
              {});
  }
}

}  // namespace

std::vector<PlannedCase> PlanNetworks(const SuiteRequest& request, const Profile& profile) {
  SuiteBuilder suite("networks", request, profile);
  for (const ClaimedOperators& claimed : ClaimedOperatorsOf(profile))
    Networks(suite, claimed).AddAll();
  // Also the operators that no program holds, such as the recurrent ones, end in a classifier.
  for (const PlannedGraph& graph : suite.ClaimedCases()) {
    if (graph.type == "float32")
      suite.Add("flattened", graph.Then("", Flatten).From(Level::kStandard), {});
  }
  AddComposites(suite);
  return std::move(suite).Take();
}

}  // namespace delcheck
