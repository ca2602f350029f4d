#pragma once

#include <optional>
#include <vector>

#include <accelsched/stage/detail/reach.hpp>

namespace accelsched::detail::stages {

/// Gives the placer's answer for one request, and mostly without asking it. A full reach has room
/// only where something has come free since; and an executor that has just won, and scores no worse
/// for it, wins again.
class Lookout {
 public:
  Lookout(Reach& reach, const Request& request, bool is_indexable)
      : reach_(&reach), request_(&request), is_indexable_(is_indexable) {}

  [[nodiscard]] Reach& reach() const { return *reach_; }

  std::optional<Pick> best() {
    const std::uint64_t epoch = reach_->policy().epoch();
    if (std::exchange(epoch_, epoch) != epoch || !is_indexable_) {
      streak_.reset();
      knows_all_room_ = false;
    }
    if (streak_ && streak_->version == executors().version()) {
      const auto again = on(streak_->won.tie.slot(), reach_->open());
      if (again && again->score >= streak_->won.score) return again;
    }
    if (knows_all_room_) note_gains();
    return knows_all_room_ ? best_of_few() : ask_placer(nullptr);
  }

  std::optional<Pick> best_within(const NodeMask& mask) { return ask_placer(&mask); }

  /// What `best` gave has been taken, and nothing else has changed.
  void note_taken(const Pick& pick) { streak_ = {pick, executors().version()}; }

  [[nodiscard]] std::optional<Pick> on(std::size_t slot, const FleetView& view) const {
    if (!request_->labels.empty() && !has_labels(view.node_at(slot))) return std::nullopt;
    return pick_on(view, slot, reach_->policy(), {request_->resources, request_->devices});
  }

  /// How many tasks the executor could take in that state, if it is within reach.
  [[nodiscard]] std::size_t room_on(std::size_t slot, const NodeState& state) const {
    const Node* node = reach_->all().node_at(slot);
    if (!has_labels(node)) return 0;
    return headroom({request_->resources, request_->devices}, node->hardware(), state).tasks;
  }

 private:
  static constexpr std::size_t few = 8;

  struct Streak {
    Pick won;
    std::uint64_t version = 0;
  };

  [[nodiscard]] const Executors& executors() const { return reach_->open().executors; }

  [[nodiscard]] bool has_labels(const Node* node) const {
    return node != nullptr && broken_rule(request_->labels, node->labels()) == nullptr;
  }

  void note_gains() {
    gains_seen_ = executors().gains.visit_since(gains_seen_, [this](std::uint32_t slot) {
      if (!knows_all_room_ || reach_->open().node_at(slot) == nullptr) return;
      if (std::find(roomy_.begin(), roomy_.end(), slot) == roomy_.end()) roomy_.push_back(slot);
      knows_all_room_ = roomy_.size() <= few;
    });
  }

  std::optional<Pick> best_of_few() {
    std::optional<Pick> best;
    std::erase_if(roomy_, [&](std::uint32_t slot) {
      const auto pick = on(slot, reach_->open());
      if (pick && (!best || *best < *pick)) best = pick;
      return !pick;
    });
    return best;
  }

  std::optional<Pick> ask_placer(const NodeMask* within) {
    if (const auto placed = reach_->placer().try_place(*request_, {within, false})) {
      return on(placed->node.slot, reach_->open());
    }
    if (within != nullptr) return std::nullopt;
    knows_all_room_ = true;
    roomy_.clear();
    gains_seen_ = executors().gains.now();
    return std::nullopt;
  }

  Reach* reach_;
  const Request* request_;
  bool is_indexable_;
  std::uint64_t epoch_ = 0;
  std::optional<Streak> streak_;
  /// If set, no executor has room but those in `roomy_` and those with gains not yet seen.
  bool knows_all_room_ = false;
  std::vector<std::uint32_t> roomy_;
  ChangeLog::Cursor gains_seen_ = 0;
};

}  // namespace accelsched::detail::stages
