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
    deadlines_.insert({reclaim.deadline, id});
    job.run->reclaims.push_back(id);
    // One that is due already is carried out in this call, and the host hears only of the stop.
    if (reclaim.deadline > books_.now()) books_.decisions.reclaims.push_back(reclaim);
    ++books_.counters.reclaimed;
    books_.tell(JobEvent::Kind::reclaimed, job, reclaim.cause);
    open_.insert({std::move(reclaim)});
    retime(job);
    ++books_.slack;
    return id;
  }

  /// Opens and wants a reclaim of the whole run, or wants one that does as much already.
  ReclaimId demand_whole(Job& job, Cause cause, Time deadline) {
    const std::vector<ReclaimId>& ids = job.run->reclaims;
    const auto known = std::find_if(ids.begin(), ids.end(), [&](ReclaimId id) {
      return find(id)->whole && find(id)->deadline <= deadline;
    });
    const ReclaimId id =
        known != ids.end() ? *known : open(job, {.cause = cause, .deadline = deadline});
    want(id);
    return id;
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

  [[nodiscard]] bool covers_whole(const Run& run) const {
    return std::any_of(run.reclaims.begin(), run.reclaims.end(),
                       [&](ReclaimId id) { return find(id)->whole; });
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
        if (covers(reclaim, holding.allocation))
          due = std::min(due.value_or(never), reclaim.deadline);
      }
      if (due.has_value() != holding.due.has_value()) {
        books_.queues.book(*job.queue, &Account::leaving, holding.usage, due ? +1 : -1,
                           books_.now());
      }
      holding.due = due;
      Tenant& tenant =
          books_.timeline.tenant(run.members[at].placement.node.slot, holding.allocation);
      tenant.end = std::min(job.expected_end(), due.value_or(never));
      tenant.leaving = due.has_value();
    }
  }

 private:
  struct Open {
    Reclaim reclaim;
    std::size_t wanted = 0;
  };

  Books& books_;
  SlotTable<ReclaimId, Open> open_;
  std::set<std::pair<Time, ReclaimId>> deadlines_;
};

}  // namespace accelsched::detail
