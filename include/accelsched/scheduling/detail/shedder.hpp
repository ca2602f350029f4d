#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <accelsched/scheduling/detail/lines.hpp>
#include <accelsched/scheduling/detail/offer_book.hpp>
#include <accelsched/scheduling/detail/victims.hpp>

namespace accelsched::detail {

/// Asks a queue whose limit has been lowered to give back the excess, the cheapest runs first.
class Shedder {
 public:
  Shedder(Books& books, Lines& lines, Reclaims& reclaims, OfferBook& offers)
      : books_(books), lines_(lines), reclaims_(reclaims), offers_(offers) {}

  /// What was asked for the old limit is withdrawn, and the next `run` asks afresh.
  void note_change(Queue& queue) {
    lines_.withdraw(asked_[queue.name]);
    asked_.erase(queue.name);
    changed_.insert(queue.name);
    for (const FrameworkId id : offers_.framework_ids) {
      if (!offers_.frameworks[id.slot].queue->is_within(&queue) || !is_over(queue)) continue;
      for (const OfferId offer : offers_.to(id)) offers_.rescind(offer);
    }
  }

  void run() {
    for (const std::string& name : std::exchange(changed_, {})) shed(books_.queues.named(name));
  }

 private:
  template <class>
  friend struct Stored;

  static bool is_over(const Queue& queue) {
    return std::any_of(queue.limit.begin(), queue.limit.end(), [&](const Bound& limit) {
      return queue.total.settled(limit.of) > limit.units;
    });
  }

  static Wide excess_of(const Queue& queue) {
    Wide excess = 0;
    for (const Bound& limit : queue.limit)
      excess += std::max<Wide>(queue.total.settled(limit.of) - limit.units, 0);
    return excess;
  }

  void shed(const Queue& queue) {
    if (!is_over(queue)) return;
    Victims victims{books_, reclaims_};
    std::vector<Victim*> all;
    for (const auto& [name, below] : books_.queues.all()) {
      if (!below.is_within(&queue)) continue;
      for (const Ticket& ticket : below.victims) {
        for (Victim& victim : victims.of(*ticket.job)) all.push_back(&victim);
      }
    }
    std::stable_sort(all.begin(), all.end(),
                     [](const Victim* a, const Victim* b) { return a->loss < b->loss; });
    for (Victim* victim : all) {
      if (is_over(queue)) victims.mark(*victim);
    }
    // Dearest first, those are spared whose staying adds nothing to the excess.
    const Wide excess = excess_of(queue);
    std::erase_if(all, [](const Victim* victim) { return !victim->is_marked; });
    std::reverse(all.begin(), all.end());
    for (Victim* victim : all) {
      victims.unmark(*victim);
      if (excess_of(queue) > excess) victims.mark(*victim);
    }
    std::erase_if(all, [](const Victim* victim) { return !victim->is_marked; });
    victims.unmark_all();

    for (auto& [id, reclaim] : reclaims_of(books_, all)) {
      reclaim.cause = Cause::quota;
      reclaim.enforced = books_.options.enforce_quota_changes;
      asked_[queue.name].push_back(reclaims_.open(books_.jobs[id.slot], std::move(reclaim)));
      reclaims_.want(asked_[queue.name].back());
    }
  }

  Books& books_;
  Lines& lines_;
  Reclaims& reclaims_;
  OfferBook& offers_;
  std::set<std::string> changed_;
  std::map<std::string, std::vector<ReclaimId>> asked_;
};

}  // namespace accelsched::detail
