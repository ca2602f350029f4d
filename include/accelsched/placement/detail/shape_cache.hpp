#pragma once

#include <algorithm>
#include <vector>

#include <accelsched/detail/deferred.hpp>
#include <accelsched/placement/detail/ranking.hpp>
#include <accelsched/placement/detail/tally.hpp>

namespace accelsched::detail {

/// Why each cohort misses one shape, kept up to date only while the shape is being refused.
template <class = Deferred>
class BasicRunningTally {
 public:
  template <Policy Chooser>
  const Tally& catch_up(const Cohorts& cohorts, Chooser& policy, const Shape& shape) {
    receipts_.resize(cohorts.id_count());
    const std::uint64_t epoch = hooks::epoch(policy);
    const auto recount = [&](Cohorts::Id id) {
      tally_.take_back(std::exchange(receipts_[id], {}));
      const std::size_t nodes = cohorts.members(id).size();
      if (nodes == 0) return;
      if (const auto miss = explain(policy, shape, cohorts.site(id, epoch))) {
        receipts_[id] = tally_.add(*miss, nodes);
      }
    };
    if (cursor_ != 0 && epoch != epoch_) {
      for (Cohorts::Id id = 0; id < receipts_.size(); ++id) {
        if (tally_.depends_on_policy(receipts_[id])) recount(id);
      }
    }
    cursor_ = cohorts.resized().visit_since(cursor_, recount);
    epoch_ = epoch;
    return tally_;
  }

  void reset() {
    tally_.clear();
    receipts_.clear();
    cursor_ = 0;
  }

  [[nodiscard]] std::size_t bytes() const { return receipts_.capacity() * sizeof(Tally::Receipt); }

 private:
  Tally tally_;
  std::vector<Tally::Receipt> receipts_;  // by cohort
  ChangeLog::Cursor cursor_ = 0;
  std::uint64_t epoch_ = 0;
};
using RunningTally = BasicRunningTally<>;

/// What is known about the shapes seen lately. Beyond its limits, the longest unused are dropped.
template <class = Deferred>
class BasicShapeCache {
 public:
  struct Entry {
    ResourceVector resources{};
    DeviceRequests devices{};
    Ranking ranking{};
    RunningTally misses{};
    std::size_t bytes = 0;  // as last counted
  };

  BasicShapeCache(std::size_t max_shapes, std::size_t max_bytes)
      : max_shapes_(max_shapes), max_bytes_(max_bytes) {}

  void clear() { *this = {max_shapes_, max_bytes_}; }

  /// A small cluster keeps fewer shapes: by the time an old one is back, every node has changed.
  void suit(std::size_t slots) { useful_shapes_ = 64 + 16 * slots; }

  /// The shape's entry. Valid until the next call.
  Entry& entry_for(const Shape& shape) {
    recount_last();
    const std::uint64_t hash = shape.hash();
    const auto found = by_shape_.find(hash, [&](std::uint32_t row) {
      return entries_[row].resources == shape.resources && entries_[row].devices == shape.devices;
    });
    last_ = found ? *found : admit(shape, hash);
    used_.touch(last_);
    while (bytes_ > max_bytes_ && used_.oldest() != last_) free_memory_of(evict_oldest());
    Entry& entry = entries_[last_];
    if (!found) {
      entry.ranking.reset();
      entry.misses.reset();
    }
    return entry;
  }

 private:
  void recount_last() {
    if (entries_.empty()) return;
    Entry& entry = entries_[last_];
    bytes_ -= std::exchange(entry.bytes, entry.ranking.bytes() + entry.misses.bytes());
    bytes_ += entry.bytes;
  }

  std::uint32_t evict_oldest() {
    const std::uint32_t row = used_.oldest();
    vacant_.push_back(row);
    used_.forget(row);
    by_shape_.erase(row);
    return row;
  }

  void free_memory_of(std::uint32_t row) { bytes_ -= std::exchange(entries_[row], {}).bytes; }

  std::uint32_t admit(const Shape& shape, std::uint64_t hash) {
    if (vacant_.empty() && entries_.size() >= std::min(max_shapes_, useful_shapes_)) evict_oldest();
    if (vacant_.empty()) {
      used_.reserve(entries_.size() + 1);
      entries_.emplace_back();
      vacant_.push_back(static_cast<std::uint32_t>(entries_.size() - 1));
    }
    const std::uint32_t row = vacant_.back();
    entries_[row].resources = shape.resources;
    entries_[row].devices = shape.devices;
    by_shape_.insert(row, hash);
    vacant_.pop_back();
    return row;
  }

  std::size_t max_shapes_;
  std::size_t max_bytes_;
  std::size_t useful_shapes_ = SIZE_MAX;
  std::size_t bytes_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> vacant_;
  std::uint32_t last_ = 0;
  HashIndex by_shape_;
  ChangeLog used_;
};
using ShapeCache = BasicShapeCache<>;

}  // namespace accelsched::detail
