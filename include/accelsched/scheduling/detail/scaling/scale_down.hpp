#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/scheduling/detail/scaling/catalogue.hpp>
#include <accelsched/scheduling/detail/scaling/sandbox.hpp>

namespace accelsched::detail {

/// Finds the nodes that can go: the idle ones, and then those whose jobs fit elsewhere, the fewest
/// jobs and then the dearest first.
class ScaleDown {
 public:
  /// The `needed` nodes neither go nor take moved jobs.
  ScaleDown(Engine& engine, const Catalogue& catalogue, std::set<NodeId> needed)
      : engine_(engine),
        catalogue_(catalogue),
        needed_(std::move(needed)),
        removed_(catalogue.size()) {}

  std::vector<SpareNode> advise(std::size_t max_moves) {
    std::vector<SpareNode> spare;
    for (const auto& [job_count, cheapness, slot] : candidates()) {
      const NodeId id = cluster().id_at(slot);
      const std::size_t type = *catalogue_.type_of(*cluster().node_at(slot));
      if (removed_[type] == catalogue_.most_removed(type) || targets_.contains(id)) continue;
      std::vector<const Job*> jobs = jobs_on(slot);
      std::erase_if(jobs, [&](const Job* job) { return moved_.contains(job->id); });
      if (moved_.size() + jobs.size() > max_moves) continue;
      std::optional<std::vector<JobMove>> moves =
          jobs.empty() ? std::vector<JobMove>{} : find_moves(id, jobs);
      if (!moves) continue;
      ++removed_[type];
      closed_.push_back(id);
      spare.push_back({id, std::move(*moves)});
    }
    return spare;
  }

 private:
  [[nodiscard]] const Cluster& cluster() const { return engine_.timeline.cluster(); }

  [[nodiscard]] std::vector<const Job*> jobs_on(std::size_t slot) const {
    std::vector<const Job*> jobs;
    for (const RunningAllocation& each : engine_.timeline.running_on(slot)) {
      if (std::ranges::find(jobs, each.job) == jobs.end()) jobs.push_back(each.job);
    }
    return jobs;
  }

  [[nodiscard]] bool can_move(const Job& job) const {
    const auto is_plain = [&](const MemberAllocation& held) { return !held.is_clipped; };
    return job.terms.preemptible && !job.terms.held &&
           job.state_after_stop() == JobState::waiting && !job.run->is_revocable &&
           job.run->reclaims.empty() && !job.run->repair_by && !job.run->is_winding_down &&
           job.preemptible_at(engine_.options) <= engine_.clock.now() &&
           std::ranges::all_of(job.run->allocations, is_plain);
  }

  [[nodiscard]] std::vector<std::tuple<std::size_t, double, std::size_t>> candidates() const {
    std::vector<std::tuple<std::size_t, double, std::size_t>> all;
    for (std::size_t slot = 0; slot < cluster().slot_count(); ++slot) {
      const Node* node = cluster().node_at(slot);
      const auto type = node != nullptr ? catalogue_.type_of(*node) : std::nullopt;
      if (!type || needed_.contains(cluster().id_at(slot)) || is_promised(slot)) continue;
      const std::vector<const Job*> jobs = jobs_on(slot);
      if (std::ranges::all_of(jobs, [&](const Job* job) { return can_move(*job); }))
        all.emplace_back(jobs.size(), -catalogue_.price(*type), slot);
    }
    std::ranges::sort(all);
    return all;
  }

  /// Whether room there is kept for a job, or reserved for a queue.
  [[nodiscard]] bool is_promised(std::size_t slot) const {
    return std::ranges::any_of(engine_.timeline.commitments_on(slot), [](const Commitment& each) {
      return each.booking != nullptr ? each.booking->job != JobId{}
                                     : each.reservation->holder != nullptr;
    });
  }

  /// It is made only if some node has jobs to move.
  Sandbox& sandbox() {
    if (!sandbox_) {
      std::vector<std::size_t> slots;
      for (std::size_t slot = 0; slot < cluster().slot_count(); ++slot) {
        if (cluster().node_at(slot) == nullptr) continue;
        slots_.emplace(cluster().id_at(slot), slots.size());
        slots.push_back(slot);
        if (needed_.contains(cluster().id_at(slot)) || is_booked(slot))
          closed_.push_back(cluster().id_at(slot));
      }
      sandbox_.emplace(engine_, slots).reset_policy();
    }
    for (const NodeId id : std::exchange(closed_, {})) sandbox_->set_cordoned(slots_.at(id), true);
    return *sandbox_;
  }

  [[nodiscard]] bool is_booked(std::size_t slot) const {
    return std::ranges::any_of(engine_.timeline.commitments_on(slot), &Commitment::booking);
  }

  /// Leaves the moves made in the sandbox, if all the jobs find room.
  std::optional<std::vector<JobMove>> find_moves(NodeId node, const std::vector<const Job*>& jobs) {
    Sandbox& copy = sandbox();
    const Sandbox::Mark mark = copy.mark();
    const bool was_closed = copy.cluster().state_at(slots_.at(node)).cordoned;
    copy.set_cordoned(slots_.at(node), true);
    for (const Job* job : jobs) set_free(*job, true);
    std::vector<JobMove> moves;
    for (const Job* job : jobs) {
      Usage held;
      for (const MemberAllocation& each : job->run->allocations) held.add(each.usage);
      std::optional<Members> members = copy.place(*job, at_present_size(*job), held);
      if (!members) break;
      moves.push_back({job->id, std::move(*members)});
    }
    if (moves.size() < jobs.size()) {
      copy.undo_to(mark);
      for (const Job* job : jobs) set_free(*job, false);
      copy.set_cordoned(slots_.at(node), was_closed);
      return std::nullopt;
    }
    for (JobMove& move : moves) {
      moved_.insert(move.job);
      for (Member& member : move.to) {
        member.placement.node = copy.real_id_at(member.placement.node.slot);
        member.placement.revision = cluster().revision_at(member.placement.node.slot);
        targets_.insert(member.placement.node);
      }
    }
    return moves;
  }

  void set_free(const Job& job, bool frees) {
    for (const Member& member : job.run->members)
      sandbox_->set_free(slots_.at(member.placement.node), member.placement, frees);
  }

  /// An elastic gang is not to lose its extras by the move.
  static JobClass at_present_size(const Job& job) {
    JobClass wanted{.gang = job.gang(), .is_task = job.job_class->is_task};
    const std::vector<std::size_t> counts = count_by_role(job.gang(), job.run->members);
    for (std::size_t at = 0; at < counts.size(); ++at) {
      Role& role = wanted.gang.roles[at];
      const std::size_t unit = std::max<std::size_t>(role.segment.size, 1);
      role.max_count = role.most();
      role.count = std::min((counts[at] + unit - 1) / unit * unit, role.max_count);
    }
    return wanted;
  }

  Engine& engine_;
  const Catalogue& catalogue_;
  std::set<NodeId> needed_;
  /// By type.
  std::vector<std::size_t> removed_;
  std::set<JobId> moved_;
  /// The nodes that take moved jobs, and so stay.
  std::set<NodeId> targets_;
  /// Those that the sandbox has yet to close.
  std::vector<NodeId> closed_;
  std::optional<Sandbox> sandbox_;
  /// Each node's slot in the sandbox.
  std::map<NodeId, std::size_t> slots_;
};

}  // namespace accelsched::detail
