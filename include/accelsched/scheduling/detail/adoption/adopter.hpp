#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <accelsched/scheduling/adoption.hpp>
#include <accelsched/scheduling/detail/adoption/overcommits.hpp>
#include <accelsched/scheduling/detail/jobs/admission.hpp>
#include <accelsched/scheduling/detail/node_events.hpp>
#include <accelsched/scheduling/detail/reclaim/quota_enforcer.hpp>

namespace accelsched::detail {

/// Enters work that runs already. See `Scheduler::adopt`.
class Adopter {
 public:
  struct Parts {
    const SchedulerOptions& options;
    Timeline& timeline;
    JobTable& jobs;
    Dependencies& dependencies;
    Admission& admission;
    Migrations& migrations;
    RunningJobs& running;
    Overcommits& overcommits;
    Reservations& reservations;
    QuotaEnforcer& quota_enforcer;
    NodeEvents& nodes;
    Outbox& outbox;
  };

  explicit Adopter(Parts parts) : parts_(parts) {}

  /// If it throws, nothing has changed.
  JobId adopt(const Adoption& work) {
    Job* known = parts_.jobs.find_by_key(work.terms.key);
    if (known == nullptr) expect_valid(work.gang);
    if (known != nullptr) expect_same(*known, work);
    expect_valid_members(known != nullptr ? known->gang() : work.gang, work.members);
    if (work.since) expect_valid(*work.since, "the start of adopted work");
    if (known != nullptr && known->run) {
      parts_.outbox.count_ignored();
      return known->id;
    }
    Job& job = known != nullptr ? *known : parts_.admission.admit(work.gang, record_of(work));
    parts_.dependencies.leave(job);
    parts_.migrations.drop_target(job);
    for (const NodeId node : nodes_of(work.members)) parts_.nodes.drop_plans_on(node);
    const Time now = parts_.timeline.now();
    parts_.running.begin_adopted(job, std::min(work.since.value_or(now), now));
    for (const AdoptedMember& member : work.members) add(job, member);
    number_segments(job.gang(), job.run->members, 0, [&](const Member& a, const Member& b) {
      return are_in_one_domain(a, b, job.gang().roles[a.role].segment.level);
    });
    parts_.running.review(job);
    parts_.reservations.review(job);
    parts_.quota_enforcer.note_move(*job.queue);
    return job.id;
  }

 private:
  [[nodiscard]] const Cluster& cluster() const { return parts_.timeline.cluster(); }

  static std::set<NodeId> nodes_of(const std::vector<AdoptedMember>& members) {
    std::set<NodeId> nodes;
    for (const AdoptedMember& member : members) nodes.insert(member.node);
    return nodes;
  }

  [[nodiscard]] bool are_in_one_domain(const Member& a, const Member& b,
                                       const std::string& narrowest) const {
    const Labels& first = cluster().node(a.placement.node).labels();
    const Labels& second = cluster().node(b.placement.node).labels();
    const auto is_shared = [&](const std::string& level) {
      return first.contains(level) ? second.contains(level) && first.at(level) == second.at(level)
                                   : level != narrowest && !second.contains(level);
    };
    return a.placement.node == b.placement.node ||
           std::ranges::all_of(levels_down_to(narrowest, parts_.options), is_shared);
  }

  static JobRecord record_of(const Adoption& work) {
    if (!work.terms.after.empty())
      throw InvalidInput("work that runs already cannot wait for another job");
    JobRecord record{.terms = work.terms, .is_foreign = work.is_foreign};
    if (work.is_foreign) record.terms.preemptible = record.terms.lends = false;
    return record;
  }

  void expect_same(const Job& job, const Adoption& work) const {
    const std::string key = "key '" + work.terms.key + "' belongs to ";
    if (job.is_foreign != work.is_foreign ||
        (!job.is_updated &&
         job.gang() != parts_.admission.confined_to_fabric(work.gang).value_or(work.gang)))
      throw InvalidInput(key + "a different job");
    if (!job.run) return;
    const std::set<NodeId> nodes = nodes_of(work.members);
    const auto is_there = [&](const Member& it) { return nodes.contains(it.placement.node); };
    if (std::ranges::none_of(job.run->members, is_there))
      throw InvalidInput(key + "a job that runs elsewhere; take that start back first");
  }

  void expect_valid_members(const Gang& gang, const std::vector<AdoptedMember>& members) const {
    if (members.empty()) throw InvalidInput("adopted work needs at least one member");
    std::vector<std::size_t> counts(gang.roles.size());
    for (const AdoptedMember& member : members) {
      if (member.role >= counts.size())
        throw InvalidInput("the gang has no role " + std::to_string(member.role));
      const Role& role = gang.roles[member.role];
      if (++counts[member.role] > role.most())
        throw InvalidInput("adopted work has more members than its gang allows");
      const Node& node = cluster().node(member.node);
      const Request wish = wish_of(role.request, wish_for(member, role.request)).as_request();
      if (!member.devices.empty() && !are_as_asked(member.devices, wish, node.hardware())) {
        throw InvalidInput("devices " + to_string(member.devices) + " of node '" + node.name() +
                           "' are not the number and kind that the member requests");
      }
    }
  }

  /// The first alternative of the request that could have put the member where it is; or else 0.
  [[nodiscard]] std::size_t wish_for(const AdoptedMember& member, const Request& request) const {
    const Node& node = cluster().node(member.node);
    for (std::size_t rank = 0; rank < wish_count(request); ++rank) {
      const Wish wish = wish_of(request, rank);
      if (broken_rule(wish.labels, node) == nullptr &&
          !hardware_miss(wish.shape, node.hardware()) &&
          (member.devices.empty() ||
           are_as_asked(member.devices, wish.as_request(), node.hardware())))
        return rank;
    }
    return 0;
  }

  static bool are_as_asked(DeviceSet devices, const Request& request, const Hardware& hardware) {
    std::size_t asked = 0;
    for (const DeviceRequest& wanted : request.devices) {
      std::size_t count = 0;
      for (const DeviceGroup& group : hardware.groups())
        count += group.kind == wanted.kind ? (devices & group.members).size() : 0;
      if (count != wanted.count) return false;
      asked += count;
    }
    return asked == devices.size();
  }

  void add(Job& job, const AdoptedMember& adopted) {
    const Request& wishes = job.gang().roles[adopted.role].request;
    const std::size_t wish = wish_for(adopted, wishes);
    const Request request = wish_of(wishes, wish).as_request();
    const Hardware& hardware = cluster().node(adopted.node).hardware();
    const NodeState& state = cluster().state(adopted.node);
    const bool is_guessed = adopted.devices.empty() && !request.devices.empty();
    const DeviceSet devices =
        is_guessed ? guess_devices(request, hardware, state) : adopted.devices;
    const Placement placement = holding_of(wishes, wish, adopted.node, hardware, devices);
    const Placement held = clipped_to(state, placement);
    parts_.running.add_adopted(job, {adopted.role, placement}, held, is_guessed);
    if (held != placement) parts_.overcommits.close(adopted.node.slot);
  }

  Parts parts_;
};

}  // namespace accelsched::detail
