#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <accelsched/placement/detail/gang/need.hpp>
#include <accelsched/placement/detail/room.hpp>
#include <accelsched/scheduling/detail/fit/fit_oracle.hpp>
#include <accelsched/scheduling/detail/reclaim/victims.hpp>

namespace accelsched::detail {

/// Finds the cheapest victims whose going lets one job start.
///
/// A step is the cheapest set of victims that makes room for one more member on a node. The search
/// lists the steps of each candidate node, one after another. It takes the cheapest steps of all
/// nodes until the placer finds room, and then spares each victim that this room does not need. The
/// search changes nothing that outlasts this object.
class Eviction {
 public:
  /// Says whether a run may be a victim, given those that are marked already.
  using Permit = std::function<bool(const Job&)>;

  /// Says whether the job may hold this much.
  using Accept = std::function<bool(const Usage&)>;

  struct Parts {
    Timeline& timeline;
    QueueTree& queues;
    Meter& meter;
    FitOracle& oracle;
    const Reclaims& reclaims;
  };

  struct Result {
    Members members;
    std::vector<Victim> victims;
  };

  /// The matcher must show the timeline after reclaims, and be aimed at the job.
  Eviction(Parts parts, Matcher& matcher, const Job& job, Permit permit,
           Victims::Pricing pricing = {})
      : parts_(parts),
        victims_({parts.timeline, parts.queues, parts.reclaims}, std::move(pricing)),
        matcher_(matcher),
        job_(job),
        permit_(std::move(permit)) {
    for (std::size_t role = 0; role < job.gang().roles.size(); ++role) {
      for (std::size_t wish = 0; wish < wish_count(job.gang().roles[role].request); ++wish) {
        needs_.push_back(need_of(job.gang(), role, wish));
      }
      members_ += needs_.back().least;
    }
  }

  /// Frees quota by evicting from `runs`, and room by evicting on their nodes.
  std::optional<Result> find_among(const std::vector<Job*>& runs, Accept accept) {
    accept_ = std::move(accept);
    if (!make_quota(runs)) return std::nullopt;
    std::set<std::size_t> slots;
    for (const Job* other : runs) {
      for (const Member& member : other->run->members) slots.insert(member.placement.node.slot);
    }
    return search(slots);
  }

  /// Frees room on just these nodes, which `mask` also names. Quota in use is not considered.
  std::optional<Result> find_on(const std::set<std::size_t>& slots, const NodeMask& mask) {
    within_ = &mask;
    return search(slots);
  }

 private:
  /// The victims that make room for at least one more member on one node.
  struct Step {
    Loss loss_per_member;
    std::vector<Victim*> victims;
  };

  std::optional<Result> search(const std::set<std::size_t>& slots) {
    std::optional<Members> members = find();
    if (!members) {
      list_steps(slots);
      members = take_fewest_steps();
    }
    if (!members) return std::nullopt;
    spare_unneeded(*members);
    if (!is_within_quota(parts_.meter.usage_of(job_.gang(), *members))) return std::nullopt;
    Result result{std::move(*members), {}};
    for (const Victim* victim : marked_) result.victims.push_back(*victim);
    return result;
  }

  std::optional<Members> find() {
    // Victims that are marked for room may free quota too, so only the limit itself counts here.
    return parts_.oracle.find_minimum(matcher_, job_, within_, [&](const Usage& usage) {
      return !parts_.queues.breach(*job_.queue, usage, Counting::nothing) &&
             (!accept_ || accept_(usage));
    });
  }

  [[nodiscard]] bool is_within_quota(const Usage& usage) const {
    return within_ != nullptr ||
           !parts_.queues.breach(*job_.queue, usage, Counting::after_reclaims);
  }

  bool try_mark(Victim& victim) {
    if (victim.is_marked || !permit_(*victim.job)) return false;
    victims_.mark(victim);
    marked_.push_back(&victim);
    return true;
  }

  void unmark_to(std::size_t count) {
    for (; marked_.size() > count; marked_.pop_back()) victims_.unmark(*marked_.back());
  }

  static bool is_cheaper(const Victim* a, const Victim* b) { return a->loss < b->loss; }
  static bool is_cheaper_for_size(const Victim* a, const Victim* b) {
    return Loss{a->loss.by_stopping / a->size, a->loss.by_shrinking / a->size} <
           Loss{b->loss.by_stopping / b->size, b->loss.by_shrinking / b->size};
  }

  /// Goes through the marked victims from position `from` on, costliest first, and unmarks each one
  /// if `holds` is still true without it.
  template <class Holds>
  void spare(std::size_t from, Holds holds) {
    const auto first = marked_.begin() + static_cast<std::ptrdiff_t>(from);
    std::stable_sort(first, marked_.end(), is_cheaper);
    for (auto at = marked_.end(); at != first;) {
      Victim& victim = **--at;
      victims_.unmark(victim);
      if (!holds(victim)) victims_.mark(victim);
    }
    std::erase_if(marked_, [](const Victim* victim) { return !victim->is_marked; });
  }

  /// Marks the cheapest victims until the job is within its quota. Returns false if it never is.
  bool make_quota(const std::vector<Job*>& runs) {
    const auto breach = [&] {
      return parts_.queues.breach(*job_.queue, job_.demand(), Counting::after_reclaims);
    };
    if (!breach()) return true;
    std::vector<Victim*> all;
    for (Job* other : runs) {
      for (Victim& victim : victims_.of(*other)) all.push_back(&victim);
    }
    std::stable_sort(all.begin(), all.end(), is_cheaper);
    for (Victim* victim : all) {
      const auto found = breach();
      if (!found) break;
      if (found->kept_idle || victim->job->queue->is_within(found->queue)) try_mark(*victim);
    }
    return !breach();
  }

  /// How many of the job's members fit on the node once the marked victims have gone.
  [[nodiscard]] std::size_t room_on(std::size_t slot) const {
    const Node& node = *parts_.timeline.cluster().node_at(slot);
    const NodeState state = matcher_.window().state_at(slot);
    std::size_t room = 0;
    for (const Need& need : needs_) {
      if (broken_rule(need.request.labels, node.labels()) != nullptr) continue;
      room += std::min(need.least, headroom(need.shape(), node.hardware(), state).tasks);
    }
    return room;
  }

  void list_steps(const std::set<std::size_t>& slots) {
    for (const std::size_t slot : slots) list_steps_on(slot);
    std::stable_sort(steps_.begin(), steps_.end(), [](const Step& a, const Step& b) {
      return a.loss_per_member < b.loss_per_member;
    });
  }

  std::vector<Victim*> victims_on(std::size_t slot) {
    std::vector<Victim*> found;
    std::set<JobId> seen;
    for (const RunningAllocation& each : parts_.timeline.running_on(slot)) {
      if (!seen.insert(each.job->id).second || !permit_(*each.job)) continue;
      for (Victim& victim : victims_.of(*each.job)) {
        const Members& members = victim.job->run->members;
        if (victim.whole || members[victim.members.front()].placement.node.slot == slot)
          found.push_back(&victim);
      }
    }
    return found;
  }

  void list_steps_on(std::size_t slot) {
    std::vector<Victim*> by_loss = victims_on(slot);
    std::vector<Victim*> by_rate = by_loss;
    std::stable_sort(by_loss.begin(), by_loss.end(), is_cheaper);
    std::stable_sort(by_rate.begin(), by_rate.end(), is_cheaper_for_size);
    const std::size_t before = marked_.size();
    Loss floor;
    for (std::size_t steps = 0; steps < members_; ++steps) {
      // One large victim can cost less than several small ones, or more; so both orders are tried.
      std::optional<Step> step = step_by(by_loss, slot);
      if (std::optional<Step> other = by_rate != by_loss ? step_by(by_rate, slot) : std::nullopt;
          other && (!step || other->loss_per_member < step->loss_per_member)) {
        step = std::move(other);
      }
      if (!step) break;
      for (Victim* victim : step->victims) try_mark(*victim);
      floor = step->loss_per_member = std::max(floor, step->loss_per_member);
      steps_.push_back(std::move(*step));
    }
    // Roles that each fit may still not fit together, so the last resort is the whole node.
    if (job_.gang().roles.size() > 1) {
      std::erase_if(by_loss, [](const Victim* victim) { return victim->is_marked; });
      for (Victim* victim : by_loss)
        steps_.push_back({floor = std::max(floor, victim->loss), {victim}});
    }
    unmark_to(before);
  }

  /// Takes victims in this order until the node has room for one more member. Leaves none marked.
  std::optional<Step> step_by(const std::vector<Victim*>& order, std::size_t slot) {
    const std::size_t before = marked_.size();
    const std::size_t room = room_on(slot);
    const auto has_gained = [&](const Victim& /*victim*/) { return room_on(slot) > room; };
    std::optional<Step> step;
    if (std::any_of(order.begin(), order.end(),
                    [&](Victim* victim) { return try_mark(*victim) && has_gained(*victim); })) {
      spare(before, has_gained);
      step = Step{{}, {marked_.begin() + static_cast<std::ptrdiff_t>(before), marked_.end()}};
      const std::size_t gain = room_on(slot) - room;
      for (const Victim* victim : step->victims) {
        // A gang that frees several nodes serves several members.
        const std::size_t served = gain * std::min(victim->nodes, members_);
        step->loss_per_member.by_stopping += (victim->loss.by_stopping + served - 1) / served;
        step->loss_per_member.by_shrinking += victim->loss.by_shrinking / gain;
      }
    }
    unmark_to(before);
    return step;
  }

  /// Finds, by doubling and then bisecting, the fewest of the sorted steps after which the job
  /// fits. Their victims are left marked.
  std::optional<Members> take_fewest_steps() {
    std::vector<std::size_t> marks_after{marked_.size()};
    const auto fits_after = [&](std::size_t count) {
      marks_after.resize(std::min(marks_after.size(), count + 1));
      unmark_to(marks_after.back());
      while (marks_after.size() <= count) {
        for (Victim* victim : steps_[marks_after.size() - 1].victims) try_mark(*victim);
        marks_after.push_back(marked_.size());
      }
      return find();
    };
    std::size_t too_few = 0;
    std::size_t enough = 0;
    do {
      if (enough == steps_.size()) return std::nullopt;
      too_few = enough;
      enough = std::min(2 * enough + 1, steps_.size());
    } while (!fits_after(enough));
    while (enough - too_few > 1) {
      const std::size_t middle = (too_few + enough) / 2;
      (fits_after(middle) ? enough : too_few) = middle;
    }
    return fits_after(enough);
  }

  void spare_unneeded(const Members& members) {
    const Loads loads = loads_of(members);
    const Usage usage = parts_.meter.usage_of(job_.gang(), members);
    spare(0, [&](const Victim& victim) {
      return is_within_quota(usage) &&
             std::all_of(victim.members.begin(), victim.members.end(), [&](std::size_t at) {
               const auto load = loads.find(victim.job->run->members[at].placement.node.slot);
               return load == loads.end() ||
                      load->second.fits_in(matcher_.window().state_at(load->first));
             });
    });
    // An elastic run that stops whole need not also give up its extra members.
    std::set<JobId> stopping;
    for (const Victim* victim : marked_) {
      if (victim->whole) stopping.insert(victim->job->id);
    }
    spare(0,
          [&](const Victim& victim) { return !victim.whole && stopping.contains(victim.job->id); });
  }

  Parts parts_;
  Victims victims_;
  Matcher& matcher_;
  const Job& job_;
  Permit permit_;
  Accept accept_;
  const NodeMask* within_ = nullptr;
  std::vector<Need> needs_;
  /// The job's minimum size.
  std::size_t members_ = 0;
  std::vector<Step> steps_;
  std::vector<Victim*> marked_;
};

}  // namespace accelsched::detail
