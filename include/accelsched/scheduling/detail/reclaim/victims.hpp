#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/reclaim/reclaims.hpp>
#include <accelsched/scheduling/detail/timeline/supposition.hpp>

namespace accelsched::detail {

/// What an eviction costs. Preemption, quota enforcement and defragmentation all rank victims by
/// it, and compare the fields in this order. Work is in billionths of the cluster for a tick.
struct Loss {
  /// Runs on trial rank by their priorities, and below all other runs.
  static constexpr std::int64_t trial_rank(std::int32_t priority) {
    return INT64_MIN + (std::int64_t{priority} - INT32_MIN);
  }

  /// The highest `Job::eviction_rank` or `trial_rank` among the firm runs that stop whole.
  std::int64_t rank = INT64_MIN;
  /// The work lost by stopping those.
  Wide by_stopping = 0;
  /// The work lost by taking elastic extras, revoking borrowers and stopping runs on trial.
  Wide by_shrinking = 0;

  Loss& operator+=(const Loss& other) {
    rank = std::max(rank, other.rank);
    by_stopping += other.by_stopping;
    by_shrinking += other.by_shrinking;
    return *this;
  }

  /// The work times `part / whole`, rounded up.
  [[nodiscard]] Loss scaled(Wide part, Wide whole) const {
    if (part == whole) return *this;
    return {rank, (by_stopping * part + whole - 1) / whole,
            (by_shrinking * part + whole - 1) / whole};
  }

  friend auto operator<=>(const Loss&, const Loss&) = default;
};

/// Something that can be evicted: a whole run, members that an elastic run can do without, or room
/// that is only kept for a job.
struct Victim {
  Job* job = nullptr;
  /// Positions in the run.
  std::vector<std::size_t> members{};
  bool whole = false;
  /// For kept room: its booking, and any quota that is promised with it.
  const Booking* kept = nullptr;
  const Usage* promised = nullptr;
  /// Whether the host has yet to hear of any of the members, so that nothing is lost with them.
  bool is_unannounced = false;
  /// Whether they have only just made a gang whole again. It takes the right to the whole run.
  bool is_repair = false;
  /// Whether a reclaim that is open already would take it as soon as a new one.
  bool is_asked = false;
  /// When it would be gone.
  Time gone_by{};
  /// How many nodes its going frees something on.
  std::size_t nodes = 1;
  /// Its dominant share, in billionths of the cluster.
  Wide size = 1;
  Loss loss{};
  bool is_marked = false;
  /// The ground on which it was last marked.
  Cause cause = Cause::priority;
};

/// The victims that one search has looked at. Marking one shows the timeline and the accounts as if
/// it had been asked back. The marks are part of a `Supposition`, and so go with this object.
class Victims {
 public:
  /// Gives a run's loss in place of the usual one. With it, only whole runs are victims.
  using Pricing = std::function<Wide(const Job&)>;

  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    QueueTree& queues;
    const Reclaims& reclaims;
    const Outbox& outbox;
  };

  explicit Victims(Parts parts, Pricing pricing = {})
      : parts_(parts), pricing_(std::move(pricing)), supposition_(parts.timeline, parts.queues) {}

  /// The run's members beyond its minimum, newest first, and last the whole run. There are none if
  /// it is leaving anyway.
  std::vector<Victim>& of(Job& job) {
    const auto [entry, is_new] = by_job_.try_emplace(&job);
    std::vector<Victim>& victims = entry->second;
    if (!is_new) return victims;
    const Run& run = *job.run;
    std::vector<std::size_t> staying;
    Members members;
    for (std::size_t at = 0; at < run.allocations.size(); ++at) {
      if (parts_.timeline.running(run.slot_of(at), run.allocations[at].id).is_leaving) continue;
      staying.push_back(at);
      if (job.job_class->is_elastic && !pricing_) members.push_back(run.members[at]);
    }
    if (staying.empty()) return victims;
    if (!members.empty()) list_extras(job, members, staying, victims);
    if (!pricing_) list_repair(job, victims);
    victims.push_back({&job, std::move(staying), true});
    for (Victim& victim : victims) weigh(victim);
    return victims;
  }

  /// Room that is kept for a job. It costs less than any run of the job's priority.
  Victim& of(Job& job, const Booking& kept, const Usage* promised) {
    const Victim victim{.job = &job,
                        .kept = &kept,
                        .promised = promised,
                        .gone_by = now(),
                        .nodes = std::max<std::size_t>(kept.loads.size(), 1),
                        .loss = {Job::lowest_rank_of(job.terms.priority), 1}};
    return kept_.try_emplace(&kept, victim).first->second;
  }

  void mark(Victim& victim) {
    if (victim.kept != nullptr)
      supposition_.suppose_yielded(*victim.job->queue, *victim.kept, victim.promised);
    for (const std::size_t at : victim.members) supposition_.suppose_leaving(*victim.job, at);
    victim.is_marked = true;
  }

  void unmark(Victim& victim) {
    if (victim.kept != nullptr) supposition_.suppose_kept(*victim.kept);
    for (const std::size_t at : victim.members) supposition_.suppose_staying(*victim.job, at);
    victim.is_marked = false;
  }

 private:
  [[nodiscard]] Time now() const { return parts_.timeline.now(); }

  /// `members[i]` is at `positions[i]` in the run.
  static void list_extras(Job& job, const Members& members, std::span<const std::size_t> positions,
                          std::vector<Victim>& victims) {
    const Member* last = nullptr;
    for (const std::size_t spare : shrink(job.gang(), members, members.size())) {
      const Member& member = members[spare];
      if (last == nullptr || !leave_together(job.gang(), *last, member)) victims.push_back({&job});
      victims.back().members.push_back(positions[spare]);
      last = &member;
    }
  }

  void list_repair(Job& job, std::vector<Victim>& victims) const {
    const Run& run = *job.run;
    const std::size_t announced = parts_.outbox.announced_of(run);
    if (announced == 0 || announced == run.members.size()) return;
    Victim& joined = victims.emplace_back(Victim{.job = &job, .is_repair = true});
    for (std::size_t at = announced; at < run.members.size(); ++at) joined.members.push_back(at);
  }

  /// The deadline of a reclaim that takes the victim as soon as a new one would, if it has one.
  [[nodiscard]] std::optional<Time> asked_by(const Victim& victim) const {
    const Run& run = *victim.job->run;
    for (const ReclaimId id : run.reclaims) {
      const Reclaim& reclaim = *parts_.reclaims.find(id);
      if (reclaim.enforced && reclaim.whole == victim.whole && reclaim.deadline <= victim.gone_by &&
          Reclaims::names(reclaim, run.allocations[victim.members.front()].id))
        return reclaim.deadline;
    }
    return std::nullopt;
  }

  void weigh(Victim& victim) const {
    const Job& job = *victim.job;
    const Run& run = *job.run;
    Wide lost = 1;  // so that fewer victims win where nothing has been done yet
    for (const std::size_t at : victim.members) {
      const MemberAllocation& held = run.allocations[at];
      const Wide size =
          1 + static_cast<std::int64_t>(parts_.queues.shares().dominant_share(held.usage) * 1e9);
      victim.size += size;
      lost += size * (job.unsaved_at(now(), held.since) + tick).count();
    }
    if (victim.whole && run.members.size() > 1) victim.nodes = loads_of(run.members).size();
    victim.gone_by = now() + job.grace(parts_.options);
    victim.is_unannounced = std::ranges::min(victim.members) >= parts_.outbox.announced_of(run);
    std::int64_t rank = job.eviction_rank();
    if (victim.is_unannounced) {
      // The start that was decided last is taken back first, since its job is the last in line.
      const std::uint64_t starts = parts_.outbox.counters().started;
      lost = 2 + (starts - std::min(starts, run.number));
      victim.gone_by = now();
      rank = Job::lowest_rank_of(job.terms.priority);
    } else if (const std::optional<Time> deadline = asked_by(victim)) {
      lost = 1;
      victim.is_asked = true;
      victim.gone_by = *deadline;
      rank = Job::lowest_rank_of(job.terms.priority);
    }
    if (pricing_) {
      victim.loss = {0, pricing_(job)};
    } else if (run.is_on_trial) {
      // Or one of a higher priority could go, stop another in its turn, and start again in place.
      const bool loses_work = !victim.is_unannounced && !victim.is_asked;
      victim.loss = {.rank = Loss::trial_rank(loses_work ? job.terms.priority : INT32_MIN),
                     .by_shrinking = lost};
    } else {
      victim.loss = (victim.whole || victim.is_repair) && !run.is_revocable
                        ? Loss{rank, lost}
                        : Loss{.by_shrinking = lost};
    }
  }

  Parts parts_;
  Pricing pricing_;
  std::unordered_map<const Job*, std::vector<Victim>> by_job_;
  std::map<const Booking*, Victim> kept_;
  Supposition supposition_;
};

/// One reclaim for each run among the victims, due after its grace period.
inline std::map<JobId, Reclaim> reclaims_of(std::span<const Victim> victims,
                                            const SchedulerOptions& options, Time now) {
  std::map<JobId, Reclaim> reclaims;
  for (const Victim& victim : victims) {
    if (victim.kept != nullptr) continue;
    const Job& job = *victim.job;
    Reclaim& reclaim = reclaims.try_emplace(job.id, Reclaim{.whole = false}).first->second;
    if (!reclaim.whole) reclaim.cause = victim.cause;
    reclaim.whole = reclaim.whole || victim.whole;
    reclaim.deadline = now + job.grace(options);
    for (const std::size_t at : victim.members)
      reclaim.allocations.push_back(job.run->allocations[at].id);
  }
  return reclaims;
}

}  // namespace accelsched::detail
