// What the tracing plugin is told to do. Each field travels as a plugin option of the same name.
#pragma once

#include <array>
#include <utility>

namespace delcheck {

struct TracerConfig {
  enum Stage { kNowhere, kBeforeReplacing, kAfterReplacing, kInit, kPrepare, kInvoke };

  enum Habit {
    kPreviews = 1 << 0,
    kReplacesSingly = 1 << 1,  // One call for each claimed node.
    kResizesOutputs = 1 << 2,
    kMakesOutputsDynamic = 1 << 3,
    kAddsTemporaries = 1 << 4,
    kRemapsFloat16 = 1 << 5,
    kAcquiresSubgraphs = 1 << 6,
    kUsesBufferHandles = 1 << 7,
    kKeepsNoState = 1 << 8,  // `init` returns null.
    kCallsOutOfPhase = 1 << 9,
  };

  int id = 0;
  int flags = 0;
  int claims = 0;  // Bit `node index % 30` claims a node, if all of its outputs are float32.
  int habits = 0;
  int failing_stage = kNowhere;
  int failing_turn = 0;  // How often that stage succeeds first.

  bool has(Habit habit) const { return (habits & habit) != 0; }
};

inline constexpr int kClaimBits = 30;

// Starts a line that gives the size of a block. The shim's may be larger than the real one.
inline constexpr char kRoomLine[] = "  room ";

inline constexpr std::array<std::pair<const char*, int TracerConfig::*>, 6> kTracerOptions = {{
    {"id", &TracerConfig::id},
    {"flags", &TracerConfig::flags},
    {"claims", &TracerConfig::claims},
    {"habits", &TracerConfig::habits},
    {"failing_stage", &TracerConfig::failing_stage},
    {"failing_turn", &TracerConfig::failing_turn},
}};

}  // namespace delcheck

// The lines that the plugin's delegates have written since the last call. Valid until the next.
extern "C" __attribute__((visibility("default"))) const char* delcheck_take_trace();
