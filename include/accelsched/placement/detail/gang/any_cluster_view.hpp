#pragma once

#include <optional>

#include <accelsched/cluster/cluster_view.hpp>
#include <accelsched/placement/policy.hpp>

namespace accelsched::detail {

/// A view and a filter behind one interface, so that the search for gangs is compiled once.
class AnyClusterView {
 public:
  virtual ~AnyClusterView() = default;

  [[nodiscard]] virtual std::size_t slot_count() const = 0;
  [[nodiscard]] virtual const Node* node_at(std::size_t slot) const = 0;
  [[nodiscard]] virtual NodeState state_at(std::size_t slot) const = 0;
  [[nodiscard]] virtual NodeId id_at(std::size_t slot) const = 0;
  [[nodiscard]] virtual std::uint64_t revision_at(std::size_t /*slot*/) const { return 0; }

  [[nodiscard]] virtual bool has_filter() const { return false; }
  [[nodiscard]] virtual std::optional<Objection> check(const Candidate& /*candidate*/) const {
    return std::nullopt;
  }
};

/// The `AnyClusterView` of a particular view and filter.
template <ClusterView View, class Checker>
class FilteredView final : public AnyClusterView {
 public:
  FilteredView(const View& view, Checker& filter) : view_(view), filter_(filter) {}

  [[nodiscard]] std::size_t slot_count() const override { return view_.slot_count(); }
  [[nodiscard]] const Node* node_at(std::size_t slot) const override { return view_.node_at(slot); }
  [[nodiscard]] NodeState state_at(std::size_t slot) const override {
    NodeState state = view_.state_at(slot);
    expect_consistent(*view_.node_at(slot), state);
    return state;
  }
  [[nodiscard]] NodeId id_at(std::size_t slot) const override { return detail::id_at(view_, slot); }
  [[nodiscard]] std::uint64_t revision_at(std::size_t slot) const override {
    return detail::revision_at(view_, slot);
  }
  [[nodiscard]] bool has_filter() const override {
    if constexpr (requires { filter_.has_check(); }) return filter_.has_check();
    return Filter<Checker>;
  }
  [[nodiscard]] std::optional<Objection> check(const Candidate& candidate) const override {
    return hooks::check(filter_, candidate);
  }

 private:
  const View& view_;
  Checker& filter_;
};

/// The view's filter as a policy, for the code that scores and explains single tasks.
struct FilterPolicy {
  const AnyClusterView& view;

  static Score score(const Candidate& /*candidate*/) { return 0; }
  static bool indexable() { return false; }
  static DeviceSet pick_devices(const DeviceChoice& choice) { return choice.fullest(); }
  [[nodiscard]] std::optional<Objection> check(const Candidate& candidate) const {
    return view.check(candidate);
  }
};

}  // namespace accelsched::detail
