#include "interpreter_shim/memory/skyline.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace delcheck {
namespace {

constexpr int64_t kEndless = std::numeric_limits<int64_t>::max();

}  // namespace

Skyline::Skyline(const std::vector<UsageRecord>& tensors, const std::vector<double>& urgency,
                 int64_t capacity)
    : tensors_(tensors),
      urgency_(urgency),
      capacity_(capacity),
      offsets_(tensors.size(), kNowhere),
      banned_floor_(tensors.size(), kNowhere) {
  for (int tensor = 0; tensor < tensors.size(); ++tensor) {
    const auto [size, first, last] = tensors[tensor];
    if (last >= columns_.size()) columns_.resize(last + 1);
    columns_[first].starting.push_back(tensor);
    for (int column = first; column <= last; ++column) {
      columns_[column].unplaced += static_cast<int64_t>(size);
      if (column < last) ++columns_[column].reaching_next;
    }
    work_ += last - first + 1;
  }
}

Skyline::Outcome Skyline::Search(int dead_ends, int64_t max_work) {
  while (placed_ < tensors_.size()) {
    if (work_ > max_work) return Outcome::kGaveUp;
    const std::optional<Stretch> conflict = Advance();
    if (!conflict) continue;
    if (!Retreat(*conflict)) return Outcome::kImpossible;
    if (--dead_ends == 0) return Outcome::kGaveUp;
  }
  return Outcome::kFits;
}

OffsetAssignment Skyline::assignment() const {
  OffsetAssignment result;
  result.offsets.assign(offsets_.begin(), offsets_.end());
  for (size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
    result.total_size = std::max(result.total_size, result.offsets[tensor] + tensors_[tensor].size);
  }
  return result;
}

int64_t Skyline::Slack(int column) const {
  return capacity_ - columns_[column].floor - columns_[column].unplaced;
}

// Where no unplaced tensor joins two columns, they cannot affect each other: an endless wall.
Skyline::Valley Skyline::LevelStretchFrom(int first) const {
  Valley valley{{first, first}, columns_[first].floor, kEndless, Slack(first)};
  int& last = valley.stretch.last;
  while (columns_[last].reaching_next > 0 && columns_[last + 1].floor == valley.floor) {
    valley.slack = std::min(valley.slack, Slack(++last));
  }
  if (first > 0 && columns_[first - 1].reaching_next > 0) valley.wall = columns_[first - 1].floor;
  if (columns_[last].reaching_next > 0) {
    valley.wall = std::min(valley.wall, columns_[last + 1].floor);
  }
  return valley;
}

// The valley with the least slack is the likeliest to fail, and an early failure is a cheap one.
Skyline::Valley Skyline::TightestValley() {
  Valley tightest{{}, kEndless, kEndless, kEndless};
  for (int column = 0; column < columns_.size(); ++column) {
    if (columns_[column].unplaced == 0) continue;
    const Valley level = LevelStretchFrom(column);
    column = level.stretch.last;
    if (level.wall > level.floor &&
        std::tie(level.slack, level.floor) < std::tie(tightest.slack, tightest.floor)) {
      tightest = level;
    }
  }
  work_ += static_cast<int64_t>(columns_.size());
  return tightest;
}

void Skyline::CollectCandidates(const Valley& valley) {
  candidates_.clear();
  for (int column = valley.stretch.first; column <= valley.stretch.last; ++column) {
    for (const int tensor : columns_[column].starting) {
      if (offsets_[tensor] == kNowhere && tensors_[tensor].last <= valley.stretch.last &&
          banned_floor_[tensor] != valley.floor) {
        candidates_.push_back(tensor);
      }
    }
    work_ += 1 + static_cast<int64_t>(columns_[column].starting.size());
  }
}

// A column that no candidate covers stays empty up to the wall, or to the top of a candidate
// beside it. It is hopeless if it cannot afford that.
std::optional<int> Skyline::HopelessColumn(const Valley& valley) const {
  int64_t waste = valley.wall - valley.floor;
  for (const int tensor : candidates_) {
    waste = std::min(waste, static_cast<int64_t>(tensors_[tensor].size));
  }
  auto next = candidates_.begin();
  int covered_to = -1;
  for (int column = valley.stretch.first; column <= valley.stretch.last; ++column) {
    for (; next != candidates_.end() && tensors_[*next].first == column; ++next) {
      covered_to = std::max(covered_to, tensors_[*next].last);
    }
    if (column > covered_to && Slack(column) < waste) return column;
  }
  return std::nullopt;
}

std::optional<Skyline::Stretch> Skyline::Advance() {
  const Valley valley = TightestValley();
  const Stretch with_walls{valley.stretch.first - 1, valley.stretch.last + 1};
  CollectCandidates(valley);
  if (const std::optional<int> column = HopelessColumn(valley)) {
    NoteFailureAt(*column);
    return with_walls;
  }
  if (candidates_.empty()) {
    moves_.push_back({Move::Kind::kRaise, 0, valley.stretch, with_walls, valley.floor});
    SetFloor(valley.stretch, valley.wall);
    return std::nullopt;
  }
  const int tensor = *std::max_element(candidates_.begin(), candidates_.end(),
                                       [&](int a, int b) { return urgency_[a] < urgency_[b]; });
  const Stretch lifetime{tensors_[tensor].first, tensors_[tensor].last};
  moves_.push_back({Move::Kind::kPlace, tensor, lifetime, lifetime, 0});
  offsets_[tensor] = valley.floor;
  Stack(tensor, +1);
  return std::nullopt;
}

// A move that changed none of the conflict's columns did not cause it, so its alternative would
// fail in the same way. Skipping those keeps a failure in one part of a long network from
// retrying every arrangement of the other parts.
bool Skyline::Retreat(Stretch conflict) {
  while (!moves_.empty()) {
    const Move move = moves_.back();
    moves_.pop_back();
    Undo(move);
    if (move.changed.last < conflict.first || move.changed.first > conflict.last) continue;
    conflict = {std::min(conflict.first, move.reason.first),
                std::max(conflict.last, move.reason.last)};
    if (move.kind != Move::Kind::kPlace) continue;
    int64_t& ban = banned_floor_[move.tensor];
    moves_.push_back({Move::Kind::kBan, move.tensor, move.changed, conflict, ban});
    ban = columns_[move.changed.first].floor;
    return true;
  }
  return false;
}

// Puts the tensor on the skyline (+1), or takes it off again (-1).
void Skyline::Stack(int tensor, int direction) {
  const auto [size, first, last] = tensors_[tensor];
  const int64_t bytes = direction * static_cast<int64_t>(size);
  for (int column = first; column <= last; ++column) {
    columns_[column].floor += bytes;
    columns_[column].unplaced -= bytes;
    if (column < last) columns_[column].reaching_next -= direction;
  }
  placed_ += direction;
  work_ += last - first + 1;
}

void Skyline::SetFloor(Stretch stretch, int64_t floor) {
  for (int column = stretch.first; column <= stretch.last; ++column) columns_[column].floor = floor;
}

void Skyline::Undo(const Move& move) {
  switch (move.kind) {
    case Move::Kind::kPlace:
      Stack(move.tensor, -1);
      offsets_[move.tensor] = kNowhere;
      break;
    case Move::Kind::kBan:
      banned_floor_[move.tensor] = move.previous;
      break;
    case Move::Kind::kRaise:
      SetFloor(move.changed, move.previous);
      break;
  }
}

void Skyline::NoteFailureAt(int column) {
  if (placed_ <= most_placed_) return;
  most_placed_ = placed_;
  stranded_.clear();
  for (int tensor = 0; tensor < tensors_.size(); ++tensor) {
    const bool is_here = tensors_[tensor].first <= column && column <= tensors_[tensor].last;
    if (is_here && offsets_[tensor] == kNowhere) stranded_.push_back(tensor);
  }
  work_ += static_cast<int64_t>(tensors_.size());
}

}  // namespace delcheck
