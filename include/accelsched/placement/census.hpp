#pragma once

#include <cstddef>

#include <accelsched/cluster/node_state.hpp>

namespace accelsched {

class Census;

namespace detail {
/// `walk(visit)` must do what `Census::for_each` promises.
template <class Walk>
Census census_of(std::size_t slot_count, const Walk& walk);
}  // namespace detail

/// Lets a learning policy read the whole cluster. It is valid only during the call to `observe`.
class Census {
 public:
  /// An upper bound on the number of nodes, in constant time.
  [[nodiscard]] std::size_t slot_count() const { return slot_count_; }

  /// Calls `visit(const Hardware&, const NodeState&, std::size_t nodes)` until every node has been
  /// counted. Neither the order nor how equal nodes are grouped is fixed, so add up integers. This
  /// may walk the cluster: do it once an epoch, and let epochs grow with `slot_count()`.
  template <class Visit>
  void for_each(Visit visit) const {
    call_(walk_, {&visit, [](void* erased, const Hardware& hardware, const NodeState& state,
                             std::size_t nodes) {
                    (*static_cast<Visit*>(erased))(hardware, state, nodes);
                  }});
  }

 private:
  template <class Walk>
  friend Census detail::census_of(std::size_t slot_count, const Walk& walk);

  template <class Walk>
  Census(std::size_t slot_count, const Walk& walk)
      : slot_count_(slot_count), walk_(&walk), call_([](const void* erased, Visitor visitor) {
          (*static_cast<const Walk*>(erased))(visitor);
        }) {}

  struct Visitor {
    void* visit;
    void (*call)(void*, const Hardware&, const NodeState&, std::size_t);

    void operator()(const Hardware& hardware, const NodeState& state, std::size_t nodes) const {
      call(visit, hardware, state, nodes);
    }
  };

  std::size_t slot_count_;
  const void* walk_;
  void (*call_)(const void*, Visitor);
};

template <class Walk>
Census detail::census_of(std::size_t slot_count, const Walk& walk) {
  return {slot_count, walk};
}

}  // namespace accelsched
