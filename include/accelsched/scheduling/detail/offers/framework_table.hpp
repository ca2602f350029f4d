#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include <accelsched/cluster/detail/slot_table.hpp>
#include <accelsched/scheduling/detail/lending/loans.hpp>
#include <accelsched/scheduling/detail/timeline/timeline.hpp>
#include <accelsched/scheduling/offer.hpp>

namespace accelsched::detail {

/// A second-level scheduler, as in Mesos.
struct Framework {
  /// The framework has declined this much of a node, and is offered no more of it until then.
  struct Filter {
    Time until{};
    NodeState firm{};
    NodeState revocable{};
  };

  FrameworkId id{};
  const Queue* queue = nullptr;
  FrameworkSpec spec{};
  bool is_suppressed = false;
  /// The job that stands in the queue for its largest request, if that job is live.
  JobId declaration{};
  /// By the node's slot.
  std::multimap<std::size_t, Filter> filters{};
};

/// Whether the placement's amounts are within those of `state`.
inline bool is_within(const Placement& placement, const NodeState& state) {
  Load load;
  load.add(placement);
  return load.fits_in(state);
}

/// Owns the frameworks, and the filters that keep from each what it has declined.
class FrameworkTable {
 public:
  explicit FrameworkTable(Timeline& timeline) : timeline_(timeline) {}

  [[nodiscard]] const std::set<FrameworkId>& ids() const { return ids_; }
  /// Null once it has been removed.
  [[nodiscard]] const Framework* find(FrameworkId id) const { return frameworks_.find(id); }
  /// It must be live.
  [[nodiscard]] const Framework& operator[](FrameworkId id) const { return frameworks_[id.slot]; }

  [[nodiscard]] std::optional<FrameworkId> of_queue(const std::string& queue) const {
    const auto found = by_queue_.find(queue);
    return found != by_queue_.end() ? std::optional{found->second} : std::nullopt;
  }

  /// Throws if the queue has a framework already.
  FrameworkId add(FrameworkSpec spec, const Queue& queue) {
    const FrameworkId id = frameworks_.next_id();
    if (!by_queue_.emplace(queue.name, id).second)
      throw InvalidInput("queue '" + queue.name + "' has a framework already");
    frameworks_.insert({id, &queue, std::move(spec)});
    ids_.insert(id);
    return id;
  }

  void erase(FrameworkId id) {
    clear_filters(id);
    by_queue_.erase(frameworks_[id.slot].queue->name);
    ids_.erase(id);
    frameworks_.erase(id);
  }

  void set_suppressed(FrameworkId id, bool is_suppressed) {
    frameworks_[id.slot].is_suppressed = is_suppressed;
  }
  void set_declaration(FrameworkId id, JobId job) { frameworks_[id.slot].declaration = job; }

  // Filters

  /// For `length`, keeps from its framework every offer of that node that is no better than this.
  void add_filter(const Offer& declined, Duration length) {
    if (length == Duration{}) return;
    const Hardware& hardware = timeline_.cluster().node(declined.node).hardware();
    const Time until = timeline_.now() + length;
    frameworks_[declined.framework.slot].filters.emplace(
        declined.node.slot, Framework::Filter{until, as_state(declined.firm, hardware),
                                              as_state(declined.revocable, hardware)});
    filter_ends_.insert({until, declined.framework, declined.node.slot});
  }

  static bool is_filtered(const Framework& framework, const Offer& offer) {
    const auto [first, last] = framework.filters.equal_range(offer.node.slot);
    return std::any_of(first, last, [&](const auto& entry) {
      return is_within(offer.firm, entry.second.firm) &&
             is_within(offer.revocable, entry.second.revocable);
    });
  }

  void clear_filters(FrameworkId id) {
    Framework& framework = frameworks_[id.slot];
    erase_filters(framework, framework.filters.begin(), framework.filters.end());
  }

  /// For a node that is about to change or go.
  void clear_filters_on(std::size_t slot) {
    for (const FrameworkId id : ids_) {
      Framework& framework = frameworks_[id.slot];
      const auto [first, last] = framework.filters.equal_range(slot);
      erase_filters(framework, first, last);
    }
  }

  /// Ends the filters whose time is up, and has their nodes offered again.
  void expire_filters() {
    for (; !filter_ends_.empty(); filter_ends_.erase(filter_ends_.begin())) {
      const auto [until, id, slot] = *filter_ends_.begin();
      if (until > timeline_.now()) break;
      Framework* framework = frameworks_.find(id);
      if (framework == nullptr) continue;
      for (auto [at, end] = framework->filters.equal_range(slot); at != end;)
        at = at->second.until <= timeline_.now() ? framework->filters.erase(at) : std::next(at);
      timeline_.revisit(slot);
    }
  }

  [[nodiscard]] std::optional<Time> next_filter_end() const {
    return filter_ends_.empty() ? std::nullopt
                                : std::optional{std::get<Time>(*filter_ends_.begin())};
  }

 private:
  template <class>
  friend struct Stored;

  using Filters = decltype(Framework::filters);

  /// Their ends go too, since those may be years away.
  void erase_filters(Framework& framework, Filters::iterator first, Filters::iterator last) {
    for (; first != last; first = framework.filters.erase(first))
      filter_ends_.erase({first->second.until, framework.id, first->first});
  }

  Timeline& timeline_;
  SlotTable<FrameworkId, Framework> frameworks_;
  std::set<FrameworkId> ids_;
  std::map<std::string, FrameworkId> by_queue_;
  /// The end, the framework and the slot of every filter.
  std::set<std::tuple<Time, FrameworkId, std::size_t>> filter_ends_;
};

}  // namespace accelsched::detail
