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
  /// Unlike its address, never used again.
  std::uint64_t serial = 0;
  std::size_t jobs = 0;
  /// One member and no rule about nodes, so that the placement policy decides.
  bool is_task = false;
  bool is_elastic = false;

  /// What is known of it from one viewpoint: see `Books::viewer_for`.
  struct Lore {
    const Queue* viewer = nullptr;
    /// Whether it fits the nodes as they are once everything has ended, as of which change to them.
    bool is_viable = false;
    std::optional<std::uint64_t> viable_as_of{};

    /// Work that ends after `after` was found not to fit, as of that `Books::loosened`.
    struct Miss {
      std::uint64_t as_of = 0;
      Time after{};
    };
    Miss miss{};
    Miss miss_on_loan{};
  };
  Lore common{};
  std::vector<Lore> others{};

  /// It fits only in ways that break this queue's quota, as of that `Books::loosened`.
  std::pair<const Queue*, std::uint64_t> over_quota{};

  Lore& lore_for(const Queue* viewer) {
    if (viewer == nullptr) return common;
    const auto found = std::find_if(others.begin(), others.end(),
                                    [&](const Lore& lore) { return lore.viewer == viewer; });
    return found != others.end() ? *found : others.emplace_back(Lore{viewer});
  }

  /// The jobs that are out of line until nodes or quotas change.
  std::set<Ticket> parked{};
  /// Those that are in line.
  std::set<Ticket> in_line{};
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
    Work work{.gang = gang, .demand = meter.demand_of(gang), .hash = hash, .serial = ++made_};
    for (const Role& role : gang.roles)
      work.is_elastic = work.is_elastic || role.most() > role.count;
    work.is_task = gang.roles.size() == 1 && gang.roles[0].most() == 1 && !gang.one_gpu_model &&
                   gang.required_level.empty() && gang.preferred_level.empty();
    return by_hash_.emplace(hash, std::move(work))->second;
  }

  /// Looks at every entry.
  [[nodiscard]] bool mention(const std::string& name) const {
    for (const auto& entry : by_hash_) {
      for (const Role& role : entry.second.gang.roles) {
        for (std::size_t wish = 0; wish < wish_count(role.request); ++wish) {
          const Shape shape = wish_of(role.request, wish).shape;
          if (shape.resources.units_of(name) != 0 || shape.devices.find(name) != nullptr)
            return true;
        }
      }
    }
    return false;
  }

  void let_go(const Work& work) {
    if (work.jobs != 0) return;
    auto at = by_hash_.equal_range(work.hash).first;
    while (&at->second != &work) ++at;
    by_hash_.erase(at);
  }

 private:
  template <class>
  friend struct Stored;

  std::unordered_multimap<std::uint64_t, Work> by_hash_;
  std::uint64_t made_ = 0;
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
  bool is_revocable = false;
  bool is_confirmed = false;
  /// Side by side.
  Members members{};
  std::vector<Holding> holdings{};
  std::vector<ReclaimId> reclaims{};
  /// Set while it is below its minimum.
  std::optional<Time> repair_by{};
  bool is_past_limit = false;
  /// It has done without a member, and wants no more.
  bool is_winding_down = false;
  /// The `decide` in which it last gained members. The host has not heard of them until it ends.
  std::uint64_t changed_in = 0;
};

/// Room that is being made for a job.
struct Hold {
  Booking booking{};
  Usage promised{};
  std::vector<ReclaimId> awaits{};
  Time ready_by{};
  /// The job may start with no more than is promised, since that rests on a guarantee.
  bool is_capped = false;
  /// A drain lasts until its policy calls it off; any other hold, until its reclaims are over.
  bool is_drain = false;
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

  bool is_from_offer = false;
  /// Set if it only stands for a framework's largest request.
  std::optional<FrameworkId> claimant{};

  JobId id{};
  /// The job for which the last pass kept quota from it.
  std::optional<JobId> held_back_by{};
  Time submitted{};
  Time waiting_since{};
  Ticket ticket{};
  JobTerms terms{};
  std::uint32_t attempts = 0;
  std::uint32_t failures = 0;
  std::uint32_t times_drained = 0;
  std::optional<Time> alarm{};
  std::unique_ptr<Run> run{};
  std::unique_ptr<Hold> hold{};
  /// Room kept for a run that is being moved.
  std::unique_ptr<Booking> landing{};

  [[nodiscard]] RunId run_id() const { return {id, attempts}; }
  [[nodiscard]] Time end_if_started(Time start) const { return span ? start + *span : never; }
  [[nodiscard]] Time expected_end() const { return span ? run->started + *span : unknown_end; }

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
    return run->is_past_limit || is_from_offer ? JobState::gone : JobState::waiting;
  }

  /// Returns what a failure of its own leaves it as.
  JobState count_failure() {
    return ++failures > terms.max_retries || terms.on_failure == OnFailure::give_up
               ? JobState::gone
               : state_after_stop();
  }

  /// Lowest priority first, then newest.
  [[nodiscard]] Ticket victim_ticket() {
    return {{terms.priority, -run->started.time_since_epoch().count()}, ticket.sequence, this};
  }
};

}  // namespace accelsched::detail
