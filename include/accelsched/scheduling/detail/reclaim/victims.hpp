#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reclaim/reclaims.hpp>
#include <accelsched/scheduling/detail/timeline/trial.hpp>

namespace accelsched::detail {

/// The work that an eviction loses, in billionths of the cluster for a tick. Preemption, quota
/// enforcement and defragmentation all rank victims by it, and compare the fields in this order.
struct Loss {
  /// By stopping whole firm runs.
  Wide by_stopping = 0;
  /// By taking elastic extras, and by revoking borrowers.
  Wide by_shrinking = 0;

  friend auto operator<=>(const Loss&, const Loss&) = default;
};

/// Something that can be evicted: a whole run, or members that an elastic run can do without.
struct Victim {
  Job* job = nullptr;
  /// Positions in the run.
  std::vector<std::size_t> members{};
  bool whole = false;
  /// How many nodes its going frees something on.
  std::size_t nodes = 1;
  /// Its dominant share, in billionths of the cluster.
  Wide size = 1;
  Loss loss{};

  bool is_marked = false;
};

/// The victims that one search has looked at. Marking one shows the timeline and the accounts as if
/// it had been asked back. The marks are part of a `Trial`, and so go with this object.
class Victims {
 public:
  /// Gives a run's loss in place of the usual one. With it, only whole runs are victims.
  using Pricing = std::function<Wide(const Job&)>;

  struct Parts {
    Timeline& timeline;
    QueueTree& queues;
    const Reclaims& reclaims;
  };

  explicit Victims(Parts parts, Pricing pricing = {})
      : parts_(parts), pricing_(std::move(pricing)), trial_(parts.timeline, parts.queues) {}

  /// The run's members beyond its minimum, newest first, and last the whole run. There are none if
  /// it is stopping anyway.
  std::vector<Victim>& of(Job& job) {
    const auto [entry, is_new] = by_job_.try_emplace(job.id);
    std::vector<Victim>& victims = entry->second;
    if (!is_new || parts_.reclaims.stops_whole(*job.run)) return victims;
    std::vector<std::size_t> staying;
    Members members;
    for (std::size_t at = 0; at < job.run->allocations.size(); ++at) {
      if (job.run->allocations[at].reclaim_deadline) continue;
      staying.push_back(at);
      if (job.job_class->is_elastic && !pricing_) members.push_back(job.run->members[at]);
    }
    const Member* last = nullptr;
    for (const std::size_t spare : shrink(job.gang(), members, members.size())) {
      const Member& member = members[spare];
      if (last == nullptr || !leave_together(job.gang(), *last, member)) victims.push_back({&job});
      victims.back().members.push_back(staying[spare]);
      last = &member;
    }
    victims.push_back({&job, std::move(staying), true});
    for (Victim& victim : victims) weigh(victim);
    return victims;
  }

  void mark(Victim& victim) {
    for (const std::size_t at : victim.members) trial_.suppose_leaving(*victim.job, at);
    victim.is_marked = true;
  }

  void unmark(Victim& victim) {
    for (const std::size_t at : victim.members) trial_.suppose_staying(*victim.job, at);
    victim.is_marked = false;
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  void weigh(Victim& victim) const {
    const Job& job = *victim.job;
    Wide lost = 1;  // so that fewer victims win where nothing has been done yet
    for (const std::size_t at : victim.members) {
      const MemberAllocation& held = job.run->allocations[at];
      const Wide size = std::max<Wide>(parts_.queues.shares().share_beyond({}, held.usage), 1);
      victim.size += size;
      lost += size * (job.unsaved_at(now(), held.since) + tick).count();
    }
    const Members& members = job.run->members;
    for (std::size_t at = 1; victim.whole && at < members.size(); ++at) {
      if (members[at].placement.node != members[at - 1].placement.node) ++victim.nodes;
    }
    if (pricing_) lost = pricing_(job);
    victim.loss =
        victim.whole && (pricing_ || !job.run->is_revocable) ? Loss{lost, 0} : Loss{0, lost};
  }

  Parts parts_;
  Pricing pricing_;
  std::map<JobId, std::vector<Victim>> by_job_;
  Trial trial_;
};

/// One reclaim for each run among the victims, due after its grace period. The caller sets the
/// cause.
inline std::map<JobId, Reclaim> reclaims_of(std::span<const Victim> victims,
                                            const SchedulerOptions& options, Time now) {
  std::map<JobId, Reclaim> reclaims;
  for (const Victim& victim : victims) {
    const Job& job = *victim.job;
    Reclaim& reclaim = reclaims.try_emplace(job.id, Reclaim{.whole = false}).first->second;
    reclaim.whole = reclaim.whole || victim.whole;
    reclaim.deadline = now + job.grace(options);
    for (const std::size_t at : victim.members)
      reclaim.allocations.push_back(job.run->allocations[at].id);
  }
  return reclaims;
}

}  // namespace accelsched::detail
