// The entry is a run of base-128 varints: the version, the number of subgraphs, and for each the
// number of edges and their ends. Ends are zigzag-coded: 0, -1, 1, -2 are stored as 0, 1, 2, 3.
#include "interpreter_shim/model/control_edges.h"

#include <cstdint>

namespace delcheck {
namespace {

constexpr uint32_t kVersion = 1;
constexpr int kGroupBits = 7;
constexpr uint32_t kMoreFollows = 1 << kGroupBits;

uint32_t ToZigzag(int value) {
  return value < 0 ? ~static_cast<uint32_t>(value) * 2 + 1 : value * 2U;
}

int FromZigzag(uint32_t code) { return static_cast<int>(code % 2 == 0 ? code / 2 : ~(code / 2)); }

void AppendVarint(size_t value, Bytes& out) {
  for (; value >= kMoreFollows; value >>= kGroupBits)
    out.push_back(value % kMoreFollows | kMoreFollows);
  out.push_back(value);
}

std::optional<std::vector<uint32_t>> ParseVarints(const Bytes& entry) {
  std::vector<uint32_t> values;
  int shift = 0;
  for (const uint8_t byte : entry) {
    if (shift >= 32) return std::nullopt;
    if (shift == 0) values.push_back(0);
    values.back() |= (byte % kMoreFollows) << shift;
    shift = byte >= kMoreFollows ? shift + kGroupBits : 0;
  }
  if (shift != 0) return std::nullopt;
  return values;
}

}  // namespace

Bytes SerializeControlEdges(const std::vector<ControlEdges>& edges) {
  Bytes entry;
  AppendVarint(kVersion, entry);
  AppendVarint(edges.size(), entry);
  for (const ControlEdges& of_subgraph : edges) {
    AppendVarint(of_subgraph.size(), entry);
    for (const auto& [from, to] : of_subgraph) {
      AppendVarint(ToZigzag(from), entry);
      AppendVarint(ToZigzag(to), entry);
    }
  }
  return entry;
}

std::optional<std::vector<ControlEdges>> ParseControlEdges(const Bytes& entry) {
  const std::optional<std::vector<uint32_t>> values = ParseVarints(entry);
  if (!values || values->size() < 2 || values->front() != kVersion) return std::nullopt;
  std::vector<ControlEdges> edges;
  for (auto next = values->begin() + 2; next != values->end();) {
    const uint32_t count = *next++;
    if (count > (values->end() - next) / 2) return std::nullopt;
    ControlEdges& of_subgraph = edges.emplace_back();
    for (uint32_t i = 0; i < count; ++i, next += 2)
      of_subgraph.emplace_back(FromZigzag(next[0]), FromZigzag(next[1]));
  }
  if (edges.size() != (*values)[1]) return std::nullopt;
  return edges;
}

}  // namespace delcheck
