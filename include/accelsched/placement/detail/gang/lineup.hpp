#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <accelsched/placement/detail/gang/need.hpp>
#include <accelsched/placement/detail/gang/node_choice.hpp>
#include <accelsched/placement/detail/gang/survey.hpp>

namespace accelsched::detail {

/// A gang in the making: the members that run already, and those seated so far.
class Lineup {
 public:
  Lineup(Survey& survey, std::span<const Need> needs, std::span<const Member> running)
      : survey_(survey), needs_(needs), running_(running) {}
  Lineup(const Lineup&) = delete;
  Lineup& operator=(const Lineup&) = delete;
  ~Lineup() { clear(); }

  void clear() noexcept {
    survey_.draft().rollback();
    runs_.clear();
    seats_.clear();
    drafted_ = 0;
  }

  /// Shows the survey the members seated so far. That costs more than seating them, so it waits
  /// until another role needs to see them.
  void publish() {
    for (; drafted_ < runs_.size(); ++drafted_) {
      for_each_member(runs_[drafted_],
                      [&](const Placement& placement) { survey_.draft().add(placement); });
    }
  }

  /// The nodes must differ, and nothing unpublished may be on them.
  void seat(const Need& need, std::span<const Allotment> allotments) {
    for (const Allotment& allotment : allotments) {
      const Node* node = survey_.terrain().node_at(allotment.slot);
      const NodeState state =
          node != nullptr ? survey_.draft().state_at(allotment.slot) : NodeState{};
      if (node == nullptr ||
          headroom(need.shape(), node->hardware(), state).tasks < allotment.members) {
        throw Error("slot " + std::to_string(allotment.slot) +
                    " changed without a call to node_changed()");
      }
      runs_.push_back({allotment.slot, need.role, seats_.size(), allotment.members});
      Seating{survey_.terrain(), allotment.slot, *node, state, need.shape()}.seat(allotment.members,
                                                                                  seats_);
    }
  }

  void seat(const Need& need, std::size_t slot, DeviceSet devices) {
    runs_.push_back({slot, need.role, seats_.size(), 1});
    seats_.push_back(devices);
  }

  /// The nodes in use, by slot, with their members of one role or of all.
  [[nodiscard]] std::vector<Allotment> hosts(std::optional<std::size_t> role = {}) const {
    std::vector<Allotment> parts;
    for (const Member& member : running_) {
      if (!role || member.role == *role) parts.push_back({member.placement.node.slot, 1});
    }
    for (const Run& run : runs_) {
      if (!role || run.role == *role) parts.push_back({run.slot, run.members});
    }
    std::sort(parts.begin(), parts.end(), [](Allotment a, Allotment b) { return a.slot < b.slot; });
    std::vector<Allotment> merged;
    for (const Allotment& part : parts) {
      if (merged.empty() || merged.back().slot != part.slot) merged.push_back({part.slot, 0});
      merged.back().members += part.members;
    }
    return merged;
  }

  [[nodiscard]] std::size_t seated(std::size_t role) const {
    std::size_t members = 0;
    for (const Run& run : runs_) members += run.role == role ? run.members : 0;
    return members;
  }

  /// The newcomers, in the order that `Members` promises.
  [[nodiscard]] Members members() const {
    Members members;
    if (runs_.empty()) return members;
    std::vector<Run> runs = runs_;
    const auto by_role = [](const Run& a, const Run& b) {
      return a.role != b.role ? a.role < b.role : a.first < b.first;
    };
    const std::size_t first = running_.empty()
                                  ? std::min_element(runs.begin(), runs.end(), by_role)->slot
                                  : running_.back().placement.node.slot;
    std::sort(runs.begin(), runs.end(), [&](const Run& a, const Run& b) {
      return a.slot == b.slot ? by_role(a, b) : survey_.network().precedes(a.slot, b.slot, first);
    });
    members.reserve(seats_.size());
    for (const Run& run : runs) {
      for_each_member(run, [&](Placement&& placement) {
        members.push_back({run.role, std::move(placement)});
      });
    }
    return members;
  }

 private:
  /// Members of one role on one node. Their devices are consecutive in `seats_`.
  struct Run {
    std::size_t slot;
    std::size_t role;
    std::size_t first;
    std::size_t members;
  };

  template <class Use>
  void for_each_member(const Run& run, Use use) const {
    const Terrain& terrain = survey_.terrain();
    const Hardware& hardware = terrain.node_at(run.slot)->hardware();
    const NodeId node = terrain.id_at(run.slot);
    const std::uint64_t revision = terrain.revision_at(run.slot);
    const Need& need = needs_[run.role];
    for (std::size_t at = run.first; at < run.first + run.members; ++at) {
      Placement placement = placement_on(hardware, need.shape(), seats_[at]);
      placement.node = node;
      placement.revision = revision;
      placement.wish = need.wish;
      use(std::move(placement));
    }
  }

  Survey& survey_;
  std::span<const Need> needs_;  // by role
  std::span<const Member> running_;
  std::vector<Run> runs_;
  std::vector<DeviceSet> seats_;
  std::size_t drafted_ = 0;
};

}  // namespace accelsched::detail
