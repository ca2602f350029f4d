#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include <accelsched/scheduling/detail/books.hpp>

namespace accelsched::detail {

/// The reclaims that are open. It keeps the timeline and the queues' accounts in step with them.
class Reclaims {
 public:
  explicit Reclaims(Books& books) : books_(books) {}

  [[nodiscard]] const Reclaim* find(ReclaimId id) const {
    const Open* open = open_.find(id);
    return open != nullptr ? &open->reclaim : nullptr;
  }

  /// The one whose deadline comes first.
  [[nodiscard]] const Reclaim* most_urgent() const {
    return deadlines_.empty() ? nullptr : find(deadlines_.begin()->second);
  }

  /// The id, run and, for a whole run, the allocations are filled in.
  ReclaimId open(Job& job, Reclaim reclaim) {
    const ReclaimId id = reclaim.id = open_.next_id();
    reclaim.run = job.run_id();
    if (reclaim.whole) {
      reclaim.allocations.clear();
      for (const Holding& holding : job.run->holdings)
        reclaim.allocations.push_back(holding.allocation);
    }
    std::sort(reclaim.allocations.begin(), reclaim.allocations.end());
    if (reclaim.enforced) deadlines_.insert({reclaim.deadline, id});
    job.run->reclaims.push_back(id);
    // One that is due already is carried out in this call, and the host hears only of the stop.
    if (reclaim.deadline > books_.now() || !reclaim.enforced)
      books_.decisions.reclaims.push_back(reclaim);
    ++books_.counters.reclaimed;
    books_.tell(JobEvent::Kind::reclaimed, job, reclaim.cause);
    open_.insert({std::move(reclaim)});
    retime(job);
    ++books_.slack;
    return id;
  }

  /// Opens and wants the reclaim, or wants one that does as much already.
  ReclaimId demand(Job& job, Reclaim reclaim) {
    const std::vector<ReclaimId>& ids = job.run->reclaims;
    const auto known = std::find_if(ids.begin(), ids.end(), [&](ReclaimId id) {
      const Reclaim& other = *find(id);
      const auto is_covered = [&](AllocationId member) { return covers(other, member); };
      return other.deadline <= reclaim.deadline && (other.enforced || !reclaim.enforced) &&
             (other.whole ||
              (!reclaim.whole &&
               std::all_of(reclaim.allocations.begin(), reclaim.allocations.end(), is_covered)));
    });
    const ReclaimId id = known != ids.end() ? *known : open(job, std::move(reclaim));
    want(id);
    return id;
  }

  /// For the whole run, after its grace period.
  ReclaimId demand(Job& job, Cause cause) {
    return demand(job, {.cause = cause, .deadline = books_.now() + books_.grace_of(job)});
  }

  /// Declining ends a reclaim that is not enforced.
  void answer(ReclaimId id, bool accepts) {
    Reclaim& reclaim = open_[id.slot].reclaim;
    reclaim.answer = accepts ? Reclaim::Answer::accepted : Reclaim::Answer::declined;
    books_.tell(accepts ? JobEvent::Kind::accepted : JobEvent::Kind::declined,
                books_.jobs[reclaim.run.job.slot], reclaim.cause);
    if (!accepts && !reclaim.enforced) close(id);
  }

  /// Notes that something needs the reclaim, which must be open.
  void want(ReclaimId id) { ++open_[id.slot].wanted; }

  /// Withdraws the reclaim if nothing else needs it. Returns whether it did.
  bool let_go(ReclaimId id) {
    Open* open = open_.find(id);
    if (open == nullptr || --open->wanted > 0) return false;
    if (!close(id)) books_.decisions.withdrawn.push_back(id);
    return true;
  }

  /// Returns true if the host had not yet heard of it.
  bool close(ReclaimId id) {
    const Reclaim& reclaim = *find(id);
    Job& job = books_.jobs[reclaim.run.job.slot];
    deadlines_.erase({reclaim.deadline, id});
    std::erase(job.run->reclaims, id);
    open_.erase(id);
    retime(job);
    return std::erase_if(books_.decisions.reclaims,
                         [id](const Reclaim& sent) { return sent.id == id; }) != 0;
  }

  /// Enforced or not.
  [[nodiscard]] bool any_for_whole(const Run& run) const {
    return std::any_of(run.reclaims.begin(), run.reclaims.end(),
                       [&](ReclaimId id) { return find(id)->whole; });
  }

  /// Whether the whole run is sure to stop.
  [[nodiscard]] bool covers_whole(const Run& run) const {
    return std::any_of(run.reclaims.begin(), run.reclaims.end(),
                       [&](ReclaimId id) { return find(id)->whole && find(id)->enforced; });
  }

  static bool covers(const Reclaim& reclaim, AllocationId id) {
    return std::binary_search(reclaim.allocations.begin(), reclaim.allocations.end(), id);
  }

  /// Works out again when each of the run's members is expected to end.
  void retime(Job& job) {
    Run& run = *job.run;
    for (std::size_t at = 0; at < run.holdings.size(); ++at) {
      Holding& holding = run.holdings[at];
      std::optional<Time> due;
      for (const ReclaimId id : run.reclaims) {
        const Reclaim& reclaim = *find(id);
        if (reclaim.enforced && covers(reclaim, holding.allocation))
          due = std::min(due.value_or(never), reclaim.deadline);
      }
      if (due.has_value() != holding.due.has_value()) {
        books_.book(job, &Account::leaving, holding.usage, due ? +1 : -1);
      }
      holding.due = due;
      Tenant& tenant =
          books_.timeline.tenant(run.members[at].placement.node.slot, holding.allocation);
      tenant.end = std::min(job.expected_end(), due.value_or(never));
      tenant.leaving = due.has_value();
    }
  }

 private:
  template <class>
  friend struct Stored;

  struct Open {
    Reclaim reclaim;
    std::size_t wanted = 0;
  };

  Books& books_;
  SlotTable<ReclaimId, Open> open_;
  std::set<std::pair<Time, ReclaimId>> deadlines_;
};

}  // namespace accelsched::detail
