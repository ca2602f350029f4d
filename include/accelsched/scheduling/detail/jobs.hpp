#pragma once

#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include <accelsched/scheduling/decisions.hpp>
#include <accelsched/scheduling/detail/timeline.hpp>

namespace accelsched::detail {

/// What some jobs have in common: the work that they ask for, and what is known about it.
struct Work {
  Gang gang{};
  Usage demand{};
  std::uint64_t hash = 0;
  std::size_t jobs = 0;
  /// One member and no rule about nodes, so that the placement policy decides.
  bool is_task = false;
  bool is_elastic = false;

  /// Whether it fits the nodes as they are once everything has ended, as of which node change.
  bool is_viable = false;
  std::optional<ChangeLog::Cursor> viable_as_of{};
  /// The jobs that are out of line until nodes or quotas change.
  std::set<Ticket> parked{};

  /// Work of this kind that ends after `after` was found not to fit, for that queue.
  struct Miss {
    std::uint64_t as_of = 0;
    const Queue* queue = nullptr;
    Time after{};
  } miss{};
};

class Works {
 public:
  /// The entry for the gang, which is dropped by `let_go` once no job counts on it.
  Work& of(const Gang& gang, Meter& meter) {
    Hasher hasher;
    for (const Role& role : gang.roles) {
      hasher.add(wish_of(role.request, 0).shape.hash())
          .add(std::uint64_t{role.count})
          .add(role.name);
      for (const LabelRule& rule : role.request.labels) {
        for (const std::string& value : rule.values) hasher.add(value);
      }
    }
    const std::uint64_t hash = hasher.value();
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (at->second.gang == gang) return at->second;
    }
    expect_valid(gang);
    Work work{.gang = gang, .demand = meter.demand_of(gang), .hash = hash};
    for (const Role& role : gang.roles)
      work.is_elastic = work.is_elastic || role.most() > role.count;
    work.is_task = gang.roles.size() == 1 && gang.roles[0].most() == 1 && !gang.one_gpu_model &&
                   gang.required_level.empty() && gang.preferred_level.empty();
    return by_hash_.emplace(hash, std::move(work))->second;
  }

  void let_go(const Work& work) {
    if (work.jobs != 0) return;
    auto at = by_hash_.equal_range(work.hash).first;
    while (&at->second != &work) ++at;
    by_hash_.erase(at);
  }

 private:
  std::unordered_multimap<std::uint64_t, Work> by_hash_;
};

/// What one running member holds.
struct Holding {
  AllocationId allocation{};
  Usage usage{};
  Time since{};
  /// The earliest deadline by which it has been asked back.
  std::optional<Time> due{};
};

struct Run {
  Time started{};
  bool is_confirmed = false;
  /// Side by side.
  Members members{};
  std::vector<Holding> holdings{};
  std::vector<ReclaimId> reclaims{};
  /// Set while it is below its minimum.
  std::optional<Time> repair_by{};
  bool is_past_limit = false;
  /// The `decide` in which it last gained members. The host has not heard of them until it ends.
  std::uint64_t changed_in = 0;
};

/// Room that is being made for a job.
struct Hold {
  Booking booking{};
  Usage promised{};
  std::vector<ReclaimId> awaits{};
  Time ready_by{};
  /// Whether it is on the timeline and in the account.
  bool is_on = false;
};

struct Job {
  enum class Phase : std::uint8_t { deferred, parked, in_line, holding, running };

  // A pass reads these of every job that it looks at.
  Work* work = nullptr;
  Queue* queue = nullptr;
  /// How long it is taken to run, if it has a limit; never zero.
  std::optional<Duration> span{};
  Phase phase = Phase::deferred;
  /// Whether the placement policy has been shown it.
  bool is_learned = false;

  JobId id{};
  Ticket ticket{};
  JobTerms terms{};
  std::uint32_t attempts = 0;
  std::uint32_t failures = 0;
  std::optional<Time> alarm{};
  std::unique_ptr<Run> run{};
  std::unique_ptr<Hold> hold{};

  [[nodiscard]] RunId run_id() const { return {id, attempts}; }
  [[nodiscard]] Time end_if_started(Time start) const { return span ? start + *span : never; }
  [[nodiscard]] Time expected_end() const { return span ? run->started + *span : some_day; }

  /// How much running time a member that began at `since` would lose by stopping.
  [[nodiscard]] Duration unsaved_at(Time time, Time since) const {
    const Duration ran = time - since;
    return terms.checkpoint_interval ? ran % std::max(*terms.checkpoint_interval, tick) : ran;
  }

  // `never` where they do not apply.
  [[nodiscard]] Time start_deadline(std::optional<Duration> timeout) const {
    return timeout && !run->is_confirmed ? run->started + std::max(*timeout, tick) : never;
  }
  [[nodiscard]] Time limit_deadline(bool is_enforced) const {
    return is_enforced && span && !run->is_past_limit ? expected_end() : never;
  }

  [[nodiscard]] JobState state_after_stop() const {
    return run->is_past_limit ? JobState::gone : JobState::waiting;
  }

  /// Returns what a failure of its own leaves it as.
  JobState count_failure() {
    return ++failures > terms.max_retries || terms.on_failure == OnFailure::give_up
               ? JobState::gone
               : JobState::waiting;
  }

  /// Lowest priority first, then newest.
  [[nodiscard]] Ticket victim_ticket() {
    return {{terms.priority, -run->started.time_since_epoch().count()}, ticket.sequence, this};
  }
};

}  // namespace accelsched::detail
