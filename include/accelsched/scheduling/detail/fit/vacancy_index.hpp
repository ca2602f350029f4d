#pragma once

#include <list>
#include <optional>
#include <unordered_map>

#include <accelsched/placement/detail/gang/need.hpp>
#include <accelsched/scheduling/detail/fit/rounded_request.hpp>
#include <accelsched/scheduling/detail/fit/vacancies.hpp>
#include <accelsched/scheduling/detail/timeline/window.hpp>

namespace accelsched::detail {

/// Keeps the `Vacancies` of the requests that were asked about lately, and answers for whole gangs
/// from them. The window must begin now, with or without what is leaving, and end later.
class VacancyIndex {
 public:
  explicit VacancyIndex(const Window& window) : window_(window) {}

  /// Nothing if some role is short of room under every fallback. Otherwise a bound on the nodes
  /// that could take a member, or any larger number if those are more than `few`.
  std::optional<std::size_t> count_nodes(const Gang& gang, std::size_t few) {
    bool may_fit = false;
    std::size_t nodes = 0;
    for (std::size_t wish = 0, wishes = wish_count(gang); wish < wishes; ++wish) {
      bool has_enough = true;
      for (const Role& role : gang.roles) {
        const Vacancies::Count count = of(role, wish).count(window_.until(), {few + 1, role.count});
        has_enough = has_enough && count.members >= role.count;
        nodes += count.nodes;
      }
      may_fit = may_fit || has_enough;
    }
    return may_fit ? std::optional{nodes} : std::nullopt;
  }

  /// The nodes that could take a member, of those that `within` allows if it is set.
  NodeMask nodes_for(const Gang& gang, const NodeMask* within) {
    NodeMask mask;
    for (const Role& role : gang.roles) {
      for (std::size_t wish = 0; wish < wish_count(role.request); ++wish) {
        of(role, wish).add_to(mask, window_.until(), within);
      }
    }
    return mask;
  }

 private:
  /// Enough for a thousand requests on 10,000 idle nodes, and for far more that are pinned.
  static constexpr std::size_t max_bytes = std::size_t{128} << 20U;

  /// Queues that see the same reservations share their vacancies.
  static const Queue* viewer_of(const Window& window) {
    return window.timeline().viewer_for(window.viewpoint().queue);
  }

  struct Entry {
    Entry(const Window& window, const Wish& wish, const NodeMask& candidates)
        : vacancies(
              window.timeline(), wish,
              {.queue = viewer_of(window), .after_reclaims = window.viewpoint().after_reclaims},
              candidates),
          hash(wish.hash()) {}

    Vacancies vacancies;
    std::uint64_t hash;
    std::size_t bytes = 0;  // as last counted
    /// How many changes the timeline had had when it was last used.
    ChangeLog::Cursor used_at = 0;
  };
  using Position = std::list<Entry>::iterator;

  /// Valid until the next call.
  const Vacancies& of(const Role& role, std::size_t rank) {
    return of(wish_of(role.request, std::min(rank, role.request.fallbacks.size())));
  }

  const Vacancies& of(const Wish& wish) {
    const auto found = find_or_add(wish);  // it may drop the first entry
    recent_.splice(recent_.begin(), recent_, found);
    Entry& entry = recent_.front();
    entry.vacancies.catch_up();
    entry.used_at = window_.timeline().use_changes().now();
    bytes_ -= std::exchange(entry.bytes, entry.vacancies.bytes());
    bytes_ += entry.bytes;
    return entry.vacancies;
  }

  Position find_or_add(const Wish& wish) {
    const std::uint64_t hash = wish.hash();
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (at->second->vacancies.is_for(wish, viewer_of(window_))) return at->second;
    }
    const NodeMask candidates = candidates_for(wish);
    trim();
    recent_.emplace_front(window_, wish, candidates);
    return by_hash_.emplace(hash, recent_.begin())->second;
  }

  /// The nodes that a new request must read. On a busy cluster they are few.
  NodeMask candidates_for(const Wish& wish) {
    const Request smaller = rounded_down(wish.shape);
    if (wish.is(smaller) ||
        window_.timeline().most_matching(wish.labels) <= window_.slot_count() / 8)
      return window_.timeline().nodes_matching(wish.labels);
    return of(wish_of(smaller, 0)).unused();
  }

  /// Drops the requests that have missed so many changes that reading every node costs no more than
  /// catching up. So a request that is tried in every cycle stays, however many others are.
  void trim() {
    const ChangeLog::Cursor now = window_.timeline().use_changes().now();
    while (!recent_.empty() &&
           (bytes_ > max_bytes || now - recent_.back().used_at > 64 + 2 * window_.slot_count())) {
      auto at = by_hash_.equal_range(recent_.back().hash).first;
      while (&*at->second != &recent_.back()) ++at;
      by_hash_.erase(at);
      bytes_ -= recent_.back().bytes;
      recent_.pop_back();
    }
  }

  const Window& window_;
  std::list<Entry> recent_;  // the latest first
  std::unordered_multimap<std::uint64_t, Position> by_hash_;
  std::size_t bytes_ = 0;
};

}  // namespace accelsched::detail
