#pragma once

#include <vector>

#include <accelsched/stage/stage.hpp>

namespace accelsched::detail::stages {

/// What one part of the engine keeps about each stage, so that no other part can write to it.
template <class Value>
class PerStage {
 public:
  /// The stage's value, which starts out as `Value{}`. References to the others may go stale.
  Value& ensure(StageId id) {
    if (id.slot >= rows_.size()) rows_.resize(id.slot + 1);
    Row& row = rows_[id.slot];
    if (row.id != id) row = {id, {}};
    return row.value;
  }

  /// `ensure` must have been called for the stage.
  Value& operator[](StageId id) { return rows_[id.slot].value; }
  const Value& operator[](StageId id) const { return rows_[id.slot].value; }

 private:
  struct Row {
    StageId id{};
    Value value{};
  };

  /// By the stage's slot. A row is overwritten when its slot is used again.
  std::vector<Row> rows_;
};

}  // namespace accelsched::detail::stages
