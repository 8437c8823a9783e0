// The edges of what the watcher sees. tests/detection runs it on the fake delegate's faults.
#include "harness/host/watch/watcher.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <string>
#include <vector>

#include "base/random.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "harness/host/watch/memory_fault.h"
#include "harness/host/watch/scripted_delegate_test_util.h"
#include "interpreter_shim/runtime/decoy.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// 48 bytes, so the guard page follows the 16 bytes of slack at once.
Case TwelveFloats() { return OneNodeCase(kTfLiteFloat32, 12); }

Case OfNeighbour(Case test_case) {
  test_case.steps.front().slot = kSubjectSlot + 1;
  return test_case;
}

template <typename T>
T Load(const void* base, ptrdiff_t offset) {
  return *reinterpret_cast<const volatile T*>(static_cast<const char*>(base) + offset);
}

// "rule: message" for each finding, when `misdeed` follows a right computation.
std::vector<std::string> Findings(const Case& test_case, const KernelScript& misdeed) {
  const Observation observation = RunScript(test_case, [&](auto& context, auto& node) {
    Compute(context, node);
    misdeed(context, node);
  });
  EXPECT_FALSE(observation.gap);
  EXPECT_EQ(observation.steps.size(), test_case.steps.size());
  std::vector<std::string> findings;
  for (const Finding& finding : observation.findings) {
    findings.push_back(Describe(finding.rule).id + (": " + finding.message));
  }
  return findings;
}

void ExpectFault(const Case& test_case, const KernelScript& misdeed, const char* pattern) {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    const MemoryFault fault = ExplainFault(info->si_addr).value_or(MemoryFault());
    std::fprintf(stderr, "%s: %s", fault.rule ? Describe(*fault.rule).id : "excused",
                 fault.text.data());
    _exit(3);
  };
  const auto run = [&] {
    sigaction(SIGSEGV, &action, nullptr);
    Findings(test_case, misdeed);
  };
  EXPECT_EXIT(run(), ExitedWithCode(3), pattern);
}

TEST(Watcher, PutsTheSameBytesAfterAConstantEachTime) {
  const auto reads = [](TfLiteContext& context, TfLiteNode&) {
    EXPECT_EQ(Load<uint64_t>(context.tensors[1].data.data, sizeof(int32_t)), 0xDBDBDBDBDBDBDBDB);
  };
  for (const int elements : {12, 13}) Findings(OneNodeCase(kTfLiteFloat32, elements), reads);
}

TEST(Watcher, AllowsTheSlackAndTheSubgraphIndex) {
  const auto reads = [](TfLiteContext& context, TfLiteNode&) {
    Load<char>(context.tensors[0].data.data, 48 + 15);
    Load<char>(context.tensors[1].data.data, 4 + 15);
    for (const size_t offset : kDecoyIndexOffsets) EXPECT_EQ(Load<int>(context.impl_, offset), 0);
  };
  EXPECT_THAT(Findings(TwelveFloats(), reads), IsEmpty());
}

TEST(Watcher, AllowsAnotherDataPointerForAnInput) {
  std::vector<float> scratch(12, 7);
  const auto swaps = [&](TfLiteContext& context, TfLiteNode&) {
    context.tensors[0].data.f = scratch.data();
  };
  EXPECT_THAT(Findings(TwelveFloats(), swaps), IsEmpty());
}

TEST(Watcher, FindsOneByteOnEitherSideOfAnOutput) {
  for (const int offset : {-1, 48}) {
    const auto writes = [offset](TfLiteContext& context, TfLiteNode&) {
      context.tensors[2].data.uint8[offset] = 0;
    };
    EXPECT_THAT(
        Findings(TwelveFloats(), writes),
        ElementsAre("memory.wrote-past-output: tensor 2 has 48 bytes, and invoke wrote byte " +
                    std::to_string(offset)));
  }
}

TEST(Watcher, FindsAWritePastTheLastTensor) {
  const auto writes = [](TfLiteContext& context, TfLiteNode&) { context.tensors[3].bytes = 0; };
  EXPECT_THAT(Findings(TwelveFloats(), writes), ElementsAre(HasSubstr("memory.tensor-index")));
}

TEST(Watcher, BlamesOnlyTheDelegateUnderTest) {
  const auto writes = [](TfLiteContext& context, TfLiteNode&) {
    context.tensors[0].data.uint8[5] = 1;
  };
  EXPECT_THAT(Findings(TwelveFloats(), writes),
              ElementsAre(HasSubstr("memory.wrote-input: tensor 0 is an input, and invoke changed "
                                    "it from byte 5")));
  EXPECT_THAT(Findings(OfNeighbour(TwelveFloats()), writes), IsEmpty());
}

std::string Unwritten(TfLiteType type, size_t skipped_bytes) {
  const Observation observation = RunScript(OneNodeCase(type, 40), [&](auto& context, auto&) {
    std::memset(context.tensors[2].data.data, 0, context.tensors[2].bytes - skipped_bytes);
  });
  return observation.unwritten_output ? observation.unwritten_output->message : "";
}

TEST(Watcher, FindsUnwrittenElementsOfEveryWidth) {
  EXPECT_THAT(Unwritten(kTfLiteFloat32, 4),
              HasSubstr("4 of its 160 bytes unwritten, from byte 156"));
  EXPECT_THAT(Unwritten(kTfLiteInt64, 8), HasSubstr("8 of its 320 bytes"));
  EXPECT_THAT(Unwritten(kTfLiteInt16, 6), HasSubstr("6 of its 80 bytes"));
  EXPECT_THAT(Unwritten(kTfLiteInt8, 8), HasSubstr("8 of its 40 bytes"));
  EXPECT_THAT(Unwritten(kTfLiteBool, 1), HasSubstr("1 of its 40 bytes"));
  EXPECT_EQ(Unwritten(kTfLiteFloat32, 0), "");
}

TEST(Watcher, TakesNoConstantOrRandomBytesForTheMarker) {
  Random random(2);
  for (int value = 0; value < 512; ++value) {
    const auto writes = [&](TfLiteContext& context, TfLiteNode&) {
      for (size_t i = 0; i < context.tensors[2].bytes; ++i) {
        context.tensors[2].data.uint8[i] = value < 256 ? value : random.Next();
      }
    };
    EXPECT_FALSE(RunScript(OneNodeCase(kTfLiteUInt8, 1 + value), writes).unwritten_output) << value;
  }
}

TEST(MemoryFaultDeathTest, NamesTheTensorAndTheByte) {
  const auto reads = [](TfLiteContext& context, TfLiteNode&) {
    Load<char>(context.tensors[0].data.data, 48 + 16);
  };
  ExpectFault(TwelveFloats(), reads, "memory.read-past-input: byte 64 of tensor 0 .* 48 bytes");
  ExpectFault(OfNeighbour(TwelveFloats()), reads, "excused: in the other delegate: byte 64");
  ExpectFault(
      TwelveFloats(), [](auto& context, auto&) { context.tensors[2].data.uint8[64] = 0; },
      "memory.wrote-past-output: byte 64 of tensor 2");
}

TEST(MemoryFaultDeathTest, NamesAnIndexOutsideTheTensorTable) {
  ExpectFault(
      TwelveFloats(), [](auto& context, auto&) { Load<char>(context.tensors, -1); },
      R"(memory.tensor-index: context->tensors\[-1\])");
  ExpectFault(
      TwelveFloats(), [](auto& context, auto&) { Load<int>(context.tensors[3].dims, 0); },
      "memory.tensor-index: a row past the end");
}

TEST(MemoryFaultDeathTest, ExcusesEveryOtherUseOfTheRuntimesInternals) {
  constexpr char kExcuse[] = "excused: .*needs the real runtime; use --host litert";
  ExpectFault(TwelveFloats(), [](auto& context, auto&) { Load<int>(context.impl_, 296); }, kExcuse);
  ExpectFault(
      TwelveFloats(), [](auto& context, auto&) { static_cast<int*>(context.impl_)[200] = 1; },
      kExcuse);
  for (const int pointer_offset : {0x248, 656}) {
    ExpectFault(
        TwelveFloats(),
        [=](auto& context, auto&) { Load<int>(Load<void*>(context.impl_, pointer_offset), 8); },
        kExcuse);
  }
}

Case InvokeLoop() {
  Case test_case = TwelveFloats();
  test_case.loop_start = static_cast<int>(test_case.steps.size()) - 1;
  return test_case;
}

TEST(Leaks, AVectorThatDoublesIsOne) {
  // Rows too large for malloc's per-thread cache, which this process has not switched off.
  struct Row {
    char bytes[4096];
  };
  std::vector<Row> store;
  EXPECT_THAT(Findings(InvokeLoop(), [&](auto&, auto&) { store.emplace_back(); }),
              ::testing::Contains(HasSubstr("leak.heap")));
}

TEST(Leaks, OneThatIsEstablishedIsNotFollowedAgain) {
  std::list<std::array<char, 40'000>> store;
  const auto leaks = [&](TfLiteContext&, TfLiteNode&) { store.emplace_back(); };
  for (int search = 0; search < 3; ++search) Findings(InvokeLoop(), leaks);
  EXPECT_THAT(Findings(InvokeLoop(), leaks),
              ::testing::Contains(HasSubstr("leak.heap: each of 14 rounds")));

  // Growth at another rate gets the time that it needs to level off.
  std::list<std::array<char, 300'000>> cache;
  const auto fills = [&](TfLiteContext&, TfLiteNode&) {
    if (cache.size() < 16) cache.emplace_back();
  };
  EXPECT_THAT(Findings(InvokeLoop(), fills), IsEmpty());
}

TEST(Leaks, ACacheThatFillsIsNone) {
  std::vector<std::vector<char>> cache;
  const auto fills = [&](TfLiteContext&, TfLiteNode&) {
    if (cache.size() < 8) cache.emplace_back(4096);
  };
  EXPECT_THAT(Findings(InvokeLoop(), fills), IsEmpty());
}

}  // namespace
}  // namespace delcheck
