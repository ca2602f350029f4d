#pragma once

#include <accelsched/cluster/cluster_view.hpp>

namespace accelsched {

/// A learning policy's window on the whole cluster, whatever the type of the view.
class Census {
 public:
  template <ClusterView View>
  explicit Census(const View& view)
      : view_(&view), slot_count_(view.slot_count()), walk_(&walk<View>) {}

  /// At least the number of nodes. Costs nothing.
  [[nodiscard]] std::size_t slot_count() const { return slot_count_; }

  /// Calls `visit(const Hardware&, const NodeState&)` for every node, in slot order. This walks the
  /// cluster: do it once an epoch, and let epochs grow with `slot_count()`.
  template <class Visit>
  void for_each(Visit visit) const {
    walk_(view_, &visit, [](void* erased, const Hardware& hardware, const NodeState& state) {
      (*static_cast<Visit*>(erased))(hardware, state);
    });
  }

 private:
  using Call = void (*)(void*, const Hardware&, const NodeState&);

  template <class View>
  static void walk(const void* erased, void* visit, Call call) {
    const View& view = *static_cast<const View*>(erased);
    for (std::size_t slot = 0; slot < view.slot_count(); ++slot) {
      const Node* node = view.node_at(slot);
      if (node == nullptr) continue;
      const NodeState& state = view.state_at(slot);
      detail::expect_consistent(*node, state);
      call(visit, node->hardware(), state);
    }
  }

  const void* view_;
  std::size_t slot_count_;
  void (*walk_)(const void*, void*, Call);
};

}  // namespace accelsched
