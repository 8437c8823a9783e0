#include "interpreter_shim/runtime/arena.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/memory/strategies.h"

namespace delcheck {
namespace {

MemoryStrategy StrategyOf(const RuntimeOptions& options) {
  return options.memory_strategy.value_or(options.layout == TensorLayout::kTightest
                                              ? MemoryStrategy::kBest
                                              : MemoryStrategy::kGreedyBySize);
}

}  // namespace

void Arena::Survey(const std::vector<int>& plan, const std::vector<int>& inputs,
                   const std::vector<int>& outputs) {
  const int end = static_cast<int>(plan.size());
  lives_.assign(tensors_.size(), {});
  for (int tensor = 0; tensor < tensors_.size(); ++tensor) {
    if (tensors_[tensor].is_variable) lives_[tensor] = {0, end};
  }
  for (const int tensor : inputs) {
    if (tensors_.contains(tensor)) lives_[tensor] = {0, end, true};
  }
  for (int position = 0; position < end; ++position) {
    const TfLiteNode& node = nodes_.node(plan[position]);
    for (const int tensor : View(node.outputs)) {
      if (tensors_.contains(tensor) && lives_[tensor].first == kNever) {
        lives_[tensor] = {position, position};
      }
    }
    for (const int tensor : View(node.inputs)) {
      if (tensors_.contains(tensor)) lives_[tensor].last = std::max(lives_[tensor].last, position);
    }
  }
  for (const int tensor : outputs) {
    if (!tensors_.contains(tensor)) continue;
    lives_[tensor].last = end;
    lives_[tensor].is_output = true;
  }
}

TfLiteStatus Arena::Assign(const std::vector<int>& plan, int first, int last) {
  lives_.resize(tensors_.size());
  places_.resize(tensors_.size());
  std::vector<int> together;
  for (const int tensor : BornIn(plan, first, last)) {
    if (host_.options.layout == TensorLayout::kApart ||
        tensors_[tensor].allocation_type == kTfLiteArenaRwPersistent) {
      DELCHECK_RETURN_IF_FAILED(PlaceApart(tensor));
    } else {
      together.push_back(tensor);
    }
  }
  if (!together.empty()) DELCHECK_RETURN_IF_FAILED(PlaceTogether(plan, together, first));
  if (!host_.options.strict) return kTfLiteOk;

  // The real runtime leaves the other tensors null or pointing into an earlier layout. Null is the
  // stricter, and is safe for a delegate that copies whatever has data.
  for (int tensor = 0; tensor < tensors_.size(); ++tensor) {
    const TfLiteTensor& record = tensors_[tensor];
    const bool waiting = lives_[tensor].first > last;
    if (waiting && record.allocation_type == kTfLiteArenaRwPersistent) continue;
    if (waiting || lives_[tensor].first == kNever || record.data.raw != places_[tensor].data()) {
      Evict(tensor);
    }
  }
  return MoveSurvivors(first);
}

void Arena::ReleaseAfter(int position) {
  for (int tensor = 0; tensor < static_cast<int>(places_.size()); ++tensor) {
    if (lives_[tensor].first > position && tensors_[tensor].allocation_type == kTfLiteArenaRw) {
      Evict(tensor);
    }
  }
}

void Arena::ReleaseAll() {
  for (int tensor = 0; tensor < static_cast<int>(places_.size()); ++tensor) {
    if (tensors_[tensor].allocation_type == kTfLiteArenaRw) Evict(tensor);
  }
}

bool Arena::DiesAt(int tensor, int position) const {
  return tensor >= 0 && tensor < static_cast<int>(lives_.size()) && lives_[tensor].last == position;
}

// The tensors that need a place, in the order of their births. Temporaries join here, because a
// kernel asks for them as late as in `prepare`.
std::vector<int> Arena::BornIn(const std::vector<int>& plan, int first, int last) {
  const int end = static_cast<int>(plan.size());
  for (int position = first; position <= last && position < end; ++position) {
    for (const int tensor : View(nodes_.node(plan[position]).temporaries)) {
      if (!tensors_.contains(tensor)) continue;
      Life& life = lives_[tensor];
      if (life.first == kNever) life.first = position;
      life.last = std::max(life.last, position);
    }
  }
  std::vector<int> born;
  for (int tensor = 0; tensor < tensors_.size(); ++tensor) {
    const TfLiteAllocationType type = tensors_[tensor].allocation_type;
    if (type != kTfLiteArenaRw && type != kTfLiteArenaRwPersistent) continue;
    if (lives_[tensor].first < first || lives_[tensor].first > last) continue;
    if (host_.options.preserve_all_tensors) lives_[tensor].last = end;
    if (tensors_[tensor].bytes > 0) born.push_back(tensor);
  }
  std::sort(born.begin(), born.end(), [this](int a, int b) {
    return std::pair(lives_[a].first, a) < std::pair(lives_[b].first, b);
  });
  return born;
}

// The tensor of this stretch whose memory `tensor` shares, because its node only relabels it.
int Arena::SharedInput(const std::vector<int>& plan, int tensor, int first) const {
  constexpr uint64_t kRelabels = kTfLiteInplaceOpInput0Shared | kTfLiteInplaceOpDataUnmodified;
  const Life& life = lives_[tensor];
  if (life.is_input || life.is_output || host_.options.preserve_all_tensors) return kNever;
  const int producer = plan[life.first];
  if ((nodes_.registration(producer).inplace_operator & kRelabels) != kRelabels) return kNever;
  const absl::Span<const int> inputs = View(nodes_.node(producer).inputs);
  const absl::Span<const int> outputs = View(nodes_.node(producer).outputs);
  if (outputs.empty() || outputs[0] != tensor) return kNever;
  if (inputs.empty() || !tensors_.contains(inputs[0])) return kNever;
  const int input = inputs[0];
  const bool placed_here = tensors_[input].allocation_type == kTfLiteArenaRw &&
                           lives_[input].first >= first && lives_[input].first < life.first;
  const bool fits = tensors_[input].bytes == tensors_[tensor].bytes && !lives_[input].is_input;
  return placed_here && fits ? input : kNever;
}

TfLiteStatus Arena::PlaceTogether(const std::vector<int>& plan, const std::vector<int>& born,
                                  int first) {
  std::vector<UsageRecord> records;
  std::vector<size_t> record_of(tensors_.size());
  for (const int tensor : born) {
    const Life& life = lives_[tensor];
    if (const int input = SharedInput(plan, tensor, first); input != kNever) {
      record_of[tensor] = record_of[input];
      UsageRecord& shared = records[record_of[input]];
      shared.last = std::max(shared.last, life.last);
    } else {
      record_of[tensor] = records.size();
      records.push_back({tensors_[tensor].bytes, life.first, life.last});
    }
  }
  const OffsetAssignment layout =
      AssignOffsetsToTensors(records, StrategyOf(host_.options), kDefaultTensorAlignment);
  const auto region = NewRegion(layout.total_size, {BlockUse::Kind::kArena, subgraph_});
  if (region == nullptr) return kTfLiteError;
  for (const int tensor : born) {
    Settle(tensor, {region, layout.offsets[record_of[tensor]], tensors_[tensor].bytes});
  }
  return kTfLiteOk;
}

TfLiteStatus Arena::PlaceApart(int tensor) {
  const size_t bytes = tensors_[tensor].bytes;
  const Place& old = places_[tensor];
  if (!host_.options.strict && old.bytes == bytes && old.region->use.index == tensor) {
    tensors_[tensor].data.raw = old.data();
    return kTfLiteOk;
  }
  auto region = NewRegion(bytes, {BlockUse::Kind::kTensorData, subgraph_, tensor});
  if (region == nullptr) return kTfLiteError;
  Settle(tensor, {std::move(region), 0, bytes});
  return kTfLiteOk;
}

void Arena::Settle(int tensor, Place place) {
  TfLiteTensor& record = tensors_[tensor];
  const bool lasts = lives_[tensor].is_input || record.allocation_type == kTfLiteArenaRwPersistent;
  if (lasts && places_[tensor].bytes == place.bytes) {
    std::memmove(place.data(), places_[tensor].data(), place.bytes);
  }
  record.data.raw = place.data();
  places_[tensor] = std::move(place);
}

void Arena::Evict(int tensor) {
  if (tensors_[tensor].data.raw == places_[tensor].data()) tensors_[tensor].data.raw = nullptr;
  places_[tensor] = {};
}

// The real arena may grow in mid-run, which moves the tensors of earlier stretches too.
TfLiteStatus Arena::MoveSurvivors(int first) {
  std::set<const Region*> moved;
  for (int tensor = 0; tensor < tensors_.size(); ++tensor) {
    const Place& place = places_[tensor];
    if (place.region == nullptr || lives_[tensor].first >= first) continue;
    if (moved.insert(place.region.get()).second) {
      const auto copy = NewRegion(place.region->bytes, place.region->use);
      if (copy == nullptr) return kTfLiteError;
      std::memcpy(copy->block.get(), place.region->block.get(), copy->bytes);
      std::swap(copy->block, place.region->block);
    }
    tensors_[tensor].data.raw = place.data();
  }
  return kTfLiteOk;
}

std::shared_ptr<Arena::Region> Arena::NewRegion(size_t bytes, const BlockUse& use) {
  Block block = AllocateBlock(host_.allocator, bytes, kDefaultTensorAlignment, use);
  if (block == nullptr) {
    host_.Fail(absl::StrCat("no room for ", bytes, " bytes of tensor data"));
    return nullptr;
  }
  return std::make_shared<Region>(Region{std::move(block), bytes, use});
}

}  // namespace delcheck
