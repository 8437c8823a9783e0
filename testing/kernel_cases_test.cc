#include "testing/kernel_cases.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/abi/int_array.h"
#include "testing/kernel_runner.h"

namespace delcheck {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// What a float32 NEG does besides its job.
struct Sight {
  TfLiteContext& context;
  TfLiteNode& node;
  TfLiteTensor& in;
  TfLiteTensor& out;
  int count;
};
using Habit = void (*)(const Sight&);
using Takes = bool (*)(const TfLiteTensor& input);

Sight SightOf(TfLiteContext* context, TfLiteNode* node) {
  TfLiteTensor& in = context->tensors[node->inputs->data[0]];
  return {*context, *node, in, context->tensors[node->outputs->data[0]],
          static_cast<int>(in.bytes / sizeof(float))};
}

// Good until the next is made.
TfLiteRegistration Neg(Habit in_invoke = nullptr, Habit in_prepare = nullptr,
                       Takes takes_input = nullptr) {
  static Habit after_invoke;
  static Habit after_prepare;
  static Takes takes;
  after_invoke = in_invoke;
  after_prepare = in_prepare;
  takes = takes_input;
  TfLiteRegistration kernel{};
  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    const Sight s = SightOf(context, node);
    if (s.in.type != kTfLiteFloat32 || (takes != nullptr && !takes(s.in))) return kTfLiteError;
    if (after_prepare != nullptr) after_prepare(s);
    return context->ResizeTensor(context, &s.out, MakeIntArray(ToVector(s.in.dims)).release());
  };
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const Sight s = SightOf(context, node);
    for (int i = 0; i < s.count; ++i) s.out.data.f[i] = -s.in.data.f[i];
    if (after_invoke != nullptr && s.count > 0) after_invoke(s);
    return kTfLiteOk;
  };
  return kernel;
}

// Empty if the kernel passes.
template <typename... Arguments>
std::string Complaint(const TfLiteRegistration& kernel,
                      const std::vector<std::string>& types = {"float32"},
                      const Arguments&... arguments) {
  return KernelPasses(RunKernelCases(kTfLiteBuiltinNeg, kernel, types, arguments...)).message();
}

void ZeroAConstant(const Sight& s) {
  if (s.in.allocation_type == kTfLiteMmapRo) s.in.data.f[0] = 0;
}

TEST(KernelCases, PassAKernelThatOnlyReadsALittlePastItsInput) {
  EXPECT_EQ(Complaint(Neg()), "");
  [[maybe_unused]] static volatile float slack;
  EXPECT_EQ(Complaint(Neg([](const Sight& s) { slack = s.in.data.f[s.count + 3]; })), "");
}

TEST(KernelCases, PassAKernelThatLooksForTheInterpretersOptions) {
  const Habit look = [](const Sight& s) {
    if (*static_cast<void**>(s.context.impl_) != nullptr) s.out.data.f[0] = 42;
  };
  EXPECT_EQ(Complaint(Neg(look)), "");
}

TEST(KernelCases, CatchWritesAroundTheOutput) {
  for (const Habit habit : std::vector<Habit>{
           [](const Sight& s) { s.out.data.f[s.count] = 0; },
           [](const Sight& s) { s.out.data.f[-1] = 0; },
           [](const Sight& s) { s.out.data.f[s.count + 1000] = 0; },
       }) {
    EXPECT_THAT(Complaint(Neg(habit)), HasSubstr("memory.wrote-past-output"));
  }
}

TEST(KernelCases, CatchChangesToTheInput) {
  EXPECT_THAT(Complaint(Neg([](const Sight& s) { std::fill_n(s.in.data.f, s.count, 0); })),
              HasSubstr("memory.wrote-input"));
  EXPECT_THAT(Complaint(Neg([](const Sight& s) { s.in.type = kTfLiteInt32; })),
              HasSubstr(Describe(Rule::kEditedTensor).id));
}

TEST(KernelCases, CatchAWrittenConstantAndDoNotTakeItForARefusal) {
  EXPECT_THAT(Complaint(Neg(ZeroAConstant)), HasSubstr("memory.wrote-constant"));
  EXPECT_THAT(Complaint(Neg(nullptr, ZeroAConstant)), HasSubstr("memory.wrote-constant"));
}

TEST(KernelCases, CatchAPointerKeptFromPrepare) {
  static TfLiteTensor* kept;
  EXPECT_THAT(Complaint(Neg([](const Sight& s) { s.out.data.f[0] = -kept->data.f[0]; },
                            [](const Sight& s) { kept = &s.in; })),
              HasSubstr(Describe(Rule::kStaleTensorPointer).id));
}

TEST(KernelCases, WatchTemporaries) {
  const Habit add = [](const Sight& s) {
    int index = 0;
    s.context.AddTensors(&s.context, 1, &index);
    std::free(s.node.temporaries);
    s.node.temporaries = MakeIntArray({index}).release();
    TfLiteTensor& temporary = s.context.tensors[index];
    temporary.type = kTfLiteFloat32;
    temporary.allocation_type = kTfLiteArenaRw;
    s.context.ResizeTensor(&s.context, &temporary, MakeIntArray({5}).release());
  };
  static int length;
  const Habit fill = [](const Sight& s) {
    std::fill_n(s.context.tensors[s.node.temporaries->data[0]].data.f, length, 0);
  };
  length = 5;
  EXPECT_EQ(Complaint(Neg(fill, add)), "");
  length = 6;
  EXPECT_THAT(Complaint(Neg(fill, add)), HasSubstr("memory.wrote-past-output"));
}

TEST(KernelCases, CatchAnOverrunScratchBuffer) {
  static int index;
  const Habit request = [](const Sight& s) {
    s.context.RequestScratchBufferInArena(&s.context, 10, &index);
  };
  static int length;
  const Habit fill = [](const Sight& s) {
    std::fill_n(static_cast<char*>(s.context.GetScratchBuffer(&s.context, index)), length, 0);
  };
  length = 10;
  EXPECT_EQ(Complaint(Neg(fill, request)), "");
  length = 11;
  EXPECT_THAT(Complaint(Neg(fill, request)), HasSubstr("has 10 bytes"));
}

TEST(KernelCases, ExtremeValuesExcuseAWrongResultButNoStrayWrite) {
  static int offset;
  const Habit at_infinity = [](const Sight& s) {
    const auto is_infinite = [](float x) { return std::isinf(x); };
    if (std::any_of(s.in.data.f, s.in.data.f + s.count, is_infinite)) s.out.data.f[offset] = 42;
  };
  offset = 1;
  const KernelReport report = RunKernelCases(kTfLiteBuiltinNeg, Neg(at_infinity));
  EXPECT_TRUE(KernelPasses(report));
  EXPECT_THAT(report.warnings, Not(IsEmpty()));
  offset = -1;
  EXPECT_THAT(Complaint(Neg(at_infinity)), HasSubstr("memory.wrote-past-output"));
}

TEST(KernelCases, RefusingMostCasesMustBeAccepted) {
  const Takes vectors = [](const TfLiteTensor& input) { return input.dims->size == 1; };
  const TfLiteRegistration kernel = Neg(nullptr, nullptr, vectors);
  EXPECT_THAT(Complaint(kernel), AllOf(HasSubstr("cases of float32"), HasSubstr("MayRefuse")));
  EXPECT_THAT(Complaint(kernel, {}), HasSubstr("cases of float32"));
  EXPECT_THAT(Complaint(kernel, {"float32"}, MayRefuse{"*in=scalar*"}), HasSubstr("refused"));
  EXPECT_EQ(Complaint(kernel, {"float32"}, MayRefuse{"*in=scalar*", "*in=*x*"}), "");
  EXPECT_THAT(Complaint(kernel, {"float32"}, MayRefuse{"*", "*rank9*"}), HasSubstr("'*rank9*'"));

  const Takes no_scalars = [](const TfLiteTensor& input) { return input.dims->size > 0; };
  EXPECT_EQ(Complaint(Neg(nullptr, nullptr, no_scalars)), "");
}

TEST(KernelCases, ANamedTypeMustBeChecked) {
  EXPECT_THAT(Complaint(Neg(), {"float32", "int32"}), HasSubstr("no case of int32 passed"));
  EXPECT_THAT(Complaint(Neg(), {"float32", "int32"}, MayRefuse{"*"}), HasSubstr("int32 passed"));
  EXPECT_THAT(Complaint(Neg(), {"float32", "flaot16"}),
              AllOf(HasSubstr("no case of type 'flaot16'"), HasSubstr("float16, float32")));

  const KernelReport unnamed = RunKernelCases(kTfLiteBuiltinNeg, Neg());
  EXPECT_TRUE(KernelPasses(unnamed));
  EXPECT_THAT(unnamed.types_left_out, AllOf(Contains("int32"), Not(Contains("float32"))));
}

TEST(KernelCases, AnotherOperatorOrOneWithoutCasesIsNoPass) {
  EXPECT_FALSE(KernelPasses(RunKernelCases(kTfLiteBuiltinAbs, Neg())));
  EXPECT_THAT(KernelPasses(RunKernelCases(kTfLiteBuiltinCustom, Neg())).message(),
              HasSubstr("there are no cases for CUSTOM"));
}

TEST(KernelRunner, LetsPrepareSetTheOutputsType) {
  KernelRunner runner(kTfLiteBuiltinNeg,
                      Neg(nullptr, [](const Sight& s) { s.out.type = kTfLiteFloat32; }),
                      {CreateTensor({1}, {2}), CreateTensor({1}, {}, kTfLiteInt32)}, {0}, {1});
  ASSERT_EQ(runner.InitAndPrepare(), kTfLiteOk) << runner.error();
  ASSERT_EQ(runner.Invoke(), kTfLiteOk) << runner.error();
  EXPECT_THAT(runner.Values(1), ElementsAre(-2));
}

TEST(KernelCasesDeathTest, AFaultThatCannotBeTrappedEndsTheProgram) {
  EXPECT_DEATH(Complaint(Neg([](const Sight& s) { std::thread(ZeroAConstant, s).join(); })),
               "of constant tensor 0 was written");
  EXPECT_DEATH(Complaint(Neg([](const Sight&) { std::raise(SIGSEGV); })), "");
}

}  // namespace
}  // namespace delcheck
