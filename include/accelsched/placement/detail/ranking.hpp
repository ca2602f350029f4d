#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/placement/detail/cohorts.hpp>

namespace accelsched::detail {

/// The cohorts that can take one shape, as a heap with the best on top.
///
/// It is brought up to date only when its shape is asked for. An entry may flatter its cohort,
/// which may have ended or lost its leader, but never does it an injustice; so the top is right
/// once it has been checked.
class Ranking {
 public:
  /// Scores the cohorts offered since the last call.
  template <Policy Chooser>
  void catch_up(const Cohorts& cohorts, Chooser& policy, const Shape& shape) {
    const Room need = Room::needed_by(shape);
    const auto enter = [&](Cohorts::Id id) {
      if (!cohorts.room(id).covers(need)) return false;
      const auto offer = evaluate(policy, shape, cohorts.site(id));
      if (!offer) return false;
      const Cohorts::Head& head = cohorts.head(id);
      heap_.push_back({{offer->score, head.leader}, id, head.version});
      return true;
    };
    if (cursor_ == 0) {
      heap_.clear();
      for (Cohorts::Id id = 0; id < cohorts.id_count(); ++id) enter(id);
      std::make_heap(heap_.begin(), heap_.end());
      cursor_ = cohorts.offered().now();
      size_when_swept_ = heap_.size();
      return;
    }
    if (heap_.size() > size_when_swept_ + size_when_swept_ / 2 + 32) sweep(cohorts);
    cursor_ = cohorts.offered().visit_since(cursor_, [&](Cohorts::Id id) {
      if (enter(id)) std::push_heap(heap_.begin(), heap_.end());
    });
  }

  /// Forgets every score, and keeps the memory.
  void reset() { cursor_ = 0; }

  [[nodiscard]] std::size_t bytes() const { return heap_.capacity() * sizeof(Entry); }

  /// The slot of the best node.
  std::optional<std::size_t> best(const Cohorts& cohorts) {
    if (!settle(cohorts)) return std::nullopt;
    return heap_.front().standing.tie.slot();
  }

  struct Search {
    /// If false, `slot` means nothing.
    bool finished = false;
    std::optional<std::size_t> slot{};
  };

  /// The best node that `allows(slot)`, giving up after `patience` refusals.
  template <class Allows>
  Search best_allowed(const Cohorts& cohorts, Allows allows, std::size_t patience) {
    std::optional<Standing> best;
    bool finished = true;
    set_aside_.clear();
    while (finished && settle(cohorts) && (!best || *best < heap_.front().standing)) {
      const Entry top = heap_.front();
      set_aside_.push_back(top);
      pop();
      for (const TieKey member : cohorts.members(top.cohort)) {
        const Standing standing{top.standing.score, member};
        if (allows(member.slot())) {
          best = std::max(best.value_or(standing), standing);
          break;
        }
        finished = patience-- != 0;
        if (!finished) break;
      }
    }
    for (const Entry& entry : set_aside_) push(entry);
    return {finished, best ? std::optional<std::size_t>{best->tie.slot()} : std::nullopt};
  }

 private:
  struct Entry {
    Standing standing;
    Cohorts::Id cohort;
    Cohorts::Version version;

    friend bool operator<(const Entry& a, const Entry& b) { return a.standing < b.standing; }
  };

  void push(const Entry& entry) {
    heap_.push_back(entry);
    std::push_heap(heap_.begin(), heap_.end());
  }

  void pop() {
    std::pop_heap(heap_.begin(), heap_.end());
    heap_.pop_back();
  }

  /// Makes the top entry true. Returns false if none is left.
  bool settle(const Cohorts& cohorts) {
    std::size_t dropped = 0;
    while (!heap_.empty()) {
      Entry top = heap_.front();
      const Cohorts::Head& head = cohorts.head(top.cohort);
      if (head.version == top.version && head.leader == top.standing.tie) return true;
      pop();
      if (head.version == top.version) {
        top.standing.tie = head.leader;
        push(top);
      } else if (++dropped > 8 + heap_.size() / 8) {
        sweep(cohorts);  // by now cheaper than popping the rest
      }
    }
    return false;
  }

  /// Drops the void entries.
  void sweep(const Cohorts& cohorts) {
    std::erase_if(heap_, [&](const Entry& entry) {
      return cohorts.head(entry.cohort).version != entry.version;
    });
    std::make_heap(heap_.begin(), heap_.end());
    size_when_swept_ = heap_.size();
  }

  std::vector<Entry> heap_;
  std::vector<Entry> set_aside_;
  ChangeLog::Cursor cursor_ = 0;
  std::size_t size_when_swept_ = 0;
};

}  // namespace accelsched::detail
