#pragma once

#include <boost/dynamic_bitset/dynamic_bitset.hpp>
#include <cstdint>
#include <vector>

#include <accelsched/detail/change_log.hpp>
#include <accelsched/scheduling/detail/quota/queue.hpp>

namespace accelsched::detail {

/// A bit for each slot of the cluster.
using SlotSet = boost::dynamic_bitset<>;

/// The nodes whose labels and hardware suit some member of a job class.
class Pool {
 private:
  friend class Pools;

  SlotSet slots_;
  /// The same slots, if they are few, as of that position in the changes of nodes.
  std::vector<std::size_t> few_;
  ChangeLog::Cursor few_as_of_ = 0;
  /// How far it has read the timeline's changes of nodes.
  ChangeLog::Cursor cursor_ = 0;
  /// The round of `Pools` in which it was last found to have no unclaimed node, and for whom.
  std::uint64_t claimed_in_ = 0;
  const Queue* claimed_for_ = nullptr;
};

}  // namespace accelsched::detail
