#pragma once

#include <map>
#include <utility>

#include <accelsched/placement/detail/gang/any_cluster_view.hpp>

namespace accelsched::detail {

/// The same nodes as another view, but idle, uncordoned, healthy and without a filter.
class IdleClusterView final : public AnyClusterView {
 public:
  explicit IdleClusterView(const AnyClusterView* base) : base_(base) {}

  [[nodiscard]] std::size_t slot_count() const override { return base_->slot_count(); }
  [[nodiscard]] NodeId id_at(std::size_t slot) const override { return base_->id_at(slot); }
  [[nodiscard]] NodeState state_at(std::size_t slot) const override {
    return NodeState::idle(base_->node_at(slot)->hardware());
  }
  [[nodiscard]] const Node* node_at(std::size_t slot) const override {
    const Node* node = base_->node_at(slot);
    if (node == nullptr || node->hardware().healthy().size() == node->hardware().device_count()) {
      return node;
    }
    if (const auto known = repaired_.find(slot); known != repaired_.end()) return &known->second;
    NodeSpec spec = node->spec();
    for (Device& device : spec.devices) device.health = Health::healthy;
    return &repaired_.emplace(slot, Node{std::move(spec)}).first->second;
  }

 private:
  const AnyClusterView* base_;
  mutable std::map<std::size_t, Node> repaired_;
};

}  // namespace accelsched::detail
