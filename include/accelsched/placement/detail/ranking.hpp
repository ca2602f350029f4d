#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/detail/cohorts.hpp>

namespace accelsched::detail {

/// The best of the cohorts that can take one shape, as a heap.
///
/// It is brought up to date only when its shape is asked for. An entry may flatter its cohort,
/// which may have ended or lost its leader, but never does it an injustice; so the top is right
/// once it has been checked. Cohorts below a floor are left out, which keeps the heap small on a
/// large cluster. If a search gets down to the floor, the heap is built again, four times deeper.
template <class = Deferred>
class BasicRanking {
 public:
  struct Search {
    /// If false, `best` means nothing.
    bool finished = true;
    std::optional<Pick> best{};
  };

  /// The best node for which `allows(slot)`, giving up after `patience` nodes that are not.
  template <Policy Chooser, class Allows>
  Search find(const Cohorts& cohorts, Chooser& policy, const Shape& shape, Allows allows,
              std::size_t patience = SIZE_MAX) {
    for (;; depth_ *= 4, cursor_ = 0) {
      catch_up(cohorts, policy, shape);
      const Search search = descend(cohorts, allows, patience);
      if (!search.finished || !floor_ || (search.best && *floor_ < *search.best)) return search;
    }
  }

  /// Forgets every score, and keeps the memory.
  void reset() {
    cursor_ = 0;
    depth_ = first_depth;
  }

  [[nodiscard]] std::size_t bytes() const {
    return (heap_.capacity() + set_aside_.capacity()) * sizeof(Entry);
  }

 private:
  static constexpr std::size_t first_depth = 64;

  struct Entry {
    Pick pick;
    Cohorts::Id cohort = 0;
    Cohorts::Version version = 0;

    friend bool operator<(const Entry& a, const Entry& b) { return a.pick < b.pick; }
  };

  /// Scores the cohorts offered since the last call.
  template <Policy Chooser>
  void catch_up(const Cohorts& cohorts, Chooser& policy, const Shape& shape) {
    const std::uint64_t epoch = hooks::epoch(policy);
    if (cursor_ == 0 || epoch != epoch_) {
      heap_.clear();
      floor_.reset();
      cursor_ = 0;
      epoch_ = epoch;
    }
    const auto prefetch = [&](Cohorts::Id id) { cohorts.prefetch(id); };
    const auto enter = [&](Cohorts::Id id) {
      const auto offer = evaluate(policy, shape, cohorts.site(id, epoch));
      if (!offer) return;
      const Cohorts::Head& head = cohorts.head(id);
      const Pick pick{offer->score, head.leader, offer->devices};
      if (floor_ && pick < *floor_) return;
      push({pick, id, head.version});
      if (heap_.size() >= 2 * std::min(depth_, cohorts.id_count())) sweep(cohorts);
    };
    cursor_ = cohorts.offered().visit_since(cursor_, Room::needed_by(shape), prefetch, enter);
  }

  template <class Allows>
  Search descend(const Cohorts& cohorts, Allows& allows, std::size_t patience) {
    Search search;
    set_aside_.clear();
    while (search.finished && settle(cohorts) &&
           (!search.best || *search.best < heap_.front().pick)) {
      const Entry top = heap_.front();
      if (allows(top.pick.tie.slot())) {
        search.best = top.pick;
        break;
      }
      set_aside_.push_back(top);
      pop();
      for (const TieKey member : cohorts.members(top.cohort)) {
        const Pick pick{top.pick.score, member, top.pick.devices};
        if (allows(member.slot())) {
          search.best = std::max(search.best.value_or(pick), pick);
          break;
        }
        search.finished = patience-- != 0;
        if (!search.finished) break;
      }
    }
    for (const Entry& entry : set_aside_) push(entry);
    return search;
  }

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
      if (head.version == top.version && head.leader == top.pick.tie) return true;
      pop();
      if (head.version == top.version) {
        top.pick.tie = head.leader;
        push(top);
      } else if (++dropped > 8 + heap_.size() / 8) {
        sweep(cohorts);  // by now cheaper than popping the rest
      }
    }
    return false;
  }

  /// Drops the void entries, and raises the floor until no more than `depth_` are left.
  void sweep(const Cohorts& cohorts) {
    std::erase_if(heap_, [&](const Entry& entry) {
      return cohorts.head(entry.cohort).version != entry.version;
    });
    if (heap_.size() > depth_) {
      const auto cut = heap_.begin() + static_cast<std::ptrdiff_t>(depth_);
      std::nth_element(heap_.begin(), cut, heap_.end(), [](auto& a, auto& b) { return b < a; });
      floor_ = std::max(floor_.value_or(cut->pick), cut->pick);
      heap_.erase(cut, heap_.end());
    }
    std::make_heap(heap_.begin(), heap_.end());
  }

  std::vector<Entry> heap_;
  std::vector<Entry> set_aside_;
  std::optional<Pick> floor_;  // no cohort that is left out beats this
  std::size_t depth_ = first_depth;
  OfferLog::Cursor cursor_ = 0;
  std::uint64_t epoch_ = 0;
};
using Ranking = BasicRanking<>;

}  // namespace accelsched::detail
