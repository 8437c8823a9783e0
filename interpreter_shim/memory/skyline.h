// The search inside MemoryStrategy::kBest: do these tensors fit below a given height?
//
// Time runs across and memory runs up. Tensors are stacked from the bottom, so what has been
// decided is a skyline. Each step looks at one valley, a level stretch with higher ground on both
// sides, and makes one of three moves:
//
//   place   put the most urgent tensor that lies within the valley on its floor;
//   ban     after that has failed, forbid that tensor that floor;
//   raise   with no tensor left to try, give up the space below the valley's lower wall.
//
// Any plan can be pushed down until each tensor rests on another or on offset 0, and these moves
// reach every such plan. So a search that runs out of moves has proved that there is none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "interpreter_shim/memory/strategies.h"

namespace delcheck {

class Skyline {
 public:
  enum class Outcome { kFits, kImpossible, kGaveUp };

  // There is at least one tensor, and none is empty. `first` and `last` count columns from 0.
  // `capacity` is at least the lower bound. The tensors and their urgencies outlive this.
  Skyline(const std::vector<UsageRecord>& tensors, const std::vector<double>& urgency,
          int64_t capacity);

  // Call once. Gives up after `dead_ends` failures, or once work() passes `max_work`.
  Outcome Search(int dead_ends, int64_t max_work);

  // After kFits.
  OffsetAssignment assignment() const;

  // The tensors that found no room in the failure that came closest to a full plan.
  const std::vector<int>& stranded() const { return stranded_; }

  // Columns and tensors visited: a measure of time that is the same on every machine.
  int64_t work() const { return work_; }

 private:
  static constexpr int64_t kNowhere = -1;

  struct Column {
    int64_t floor = 0;          // No unplaced tensor can go lower.
    int64_t unplaced = 0;       // Bytes.
    int reaching_next = 0;      // Unplaced tensors that are in the next column too.
    std::vector<int> starting;  // All the tensors that start here.
  };

  // Columns, both ends included.
  struct Stretch {
    int first = 0;
    int last = 0;
  };

  struct Valley {
    Stretch stretch;
    int64_t floor = 0;
    int64_t wall = 0;   // The lower of the two.
    int64_t slack = 0;  // The least among its columns.
  };

  struct Move {
    enum class Kind { kPlace, kBan, kRaise };

    Kind kind = Kind::kPlace;
    int tensor = 0;
    Stretch changed;
    Stretch reason;        // The columns that made this move necessary.
    int64_t previous = 0;  // The ban or the floor that it replaced.
  };

  // The bytes that the column can still afford to waste.
  int64_t Slack(int column) const;

  Valley LevelStretchFrom(int first) const;
  Valley TightestValley();
  void CollectCandidates(const Valley& valley);
  std::optional<int> HopelessColumn(const Valley& valley) const;

  // Makes a move, or returns the columns that explain why none can work.
  std::optional<Stretch> Advance();

  // Undoes moves until one has an alternative that bears on `conflict`. False if none has.
  bool Retreat(Stretch conflict);

  void Stack(int tensor, int direction);
  void SetFloor(Stretch stretch, int64_t floor);
  void Undo(const Move& move);
  void NoteFailureAt(int column);

  const std::vector<UsageRecord>& tensors_;
  const std::vector<double>& urgency_;
  const int64_t capacity_;
  std::vector<Column> columns_;
  std::vector<int64_t> offsets_;
  std::vector<int64_t> banned_floor_;
  std::vector<int> candidates_;  // For the current valley, in order of first column.
  std::vector<Move> moves_;
  int placed_ = 0;
  int most_placed_ = -1;
  std::vector<int> stranded_;
  int64_t work_ = 0;
};

}  // namespace delcheck
