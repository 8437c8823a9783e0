#include "interpreter_shim/model/control_edges.h"

#include <climits>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

TEST(ControlEdges, AreStoredAsZigzagVarints) {
  EXPECT_EQ(SerializeControlEdges({ControlEdges{{1, 2}}}), (Bytes{1, 1, 1, 2, 4}));
  EXPECT_EQ(SerializeControlEdges({{}, ControlEdges{{-1, 64}}}), (Bytes{1, 2, 0, 1, 1, 0x80, 1}));
  const std::vector<ControlEdges> edges = {{{0, INT_MAX}, {INT_MIN, 300}}, {}};
  EXPECT_EQ(ParseControlEdges(SerializeControlEdges(edges)), edges);
}

TEST(ControlEdges, ADamagedEntryIsIgnored) {
  for (const Bytes& entry :
       {Bytes{}, Bytes{2, 1, 1, 2, 4}, Bytes{1, 1, 1, 2}, Bytes{1, 1, 1, 2, 0x84},
        Bytes{1, 1, 1, 2, 4, 0}, Bytes{1, 1, 0xff, 0xff, 0xff, 0xff, 0x0f}, Bytes(20, 0x81)}) {
    EXPECT_EQ(ParseControlEdges(entry), std::nullopt) << ::testing::PrintToString(entry);
  }
}

}  // namespace
}  // namespace delcheck
