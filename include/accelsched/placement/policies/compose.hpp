#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include <accelsched/detail/archive.hpp>
#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// A policy and how much its score counts.
template <Policy Type>
struct Weighted {
  std::int32_t weight;
  Type policy;
};
template <Policy Type>
Weighted(std::int32_t, Type) -> Weighted<Type>;

/// A policy whose score is the weighted sum of other policies' scores, clamped to `Score`:
///
///     WeightedSum{Weighted{3, BestFit{}}, Weighted{1, Mine{}}}
///
/// Any part may object. The first part orders ties and picks devices; if it picks none, they go by
/// the sum.
template <Policy First, Policy... Rest>
class WeightedSum {
 public:
  explicit WeightedSum(Weighted<First> first, Weighted<Rest>... rest)
      : parts_(std::move(first), std::move(rest)...) {}

  Score score(const Candidate& candidate) {
    detail::Wide sum = 0;
    for_each([&](auto& part) { sum += detail::Wide{part.weight} * part.policy.score(candidate); });
    return static_cast<Score>(std::clamp<detail::Wide>(sum, INT64_MIN, INT64_MAX));
  }

  std::optional<Objection> check(const Candidate& candidate) {
    std::optional<Objection> first;
    for_each([&](auto& part) { first = first ? first : hooks::check(part.policy, candidate); });
    return first;
  }

  DeviceSet pick_devices(const DeviceChoice& choice) {
    return hooks::pick_devices(std::get<0>(parts_).policy, choice);
  }

  std::uint32_t tie_rank(std::size_t slot) {
    return hooks::tie_rank(std::get<0>(parts_).policy, slot);
  }

  bool indexable() {
    bool all = true;
    for_each([&](auto& part) { all = all && hooks::indexable(part.policy); });
    return all;
  }

  void observe(const Request& request, const Census& census) {
    for_each([&](auto& part) { hooks::observe(part.policy, request, census); });
  }

  std::uint64_t epoch() {
    detail::Hasher all;
    for_each([&](auto& part) { all.add(hooks::epoch(part.policy)); });
    return all.value();
  }

  [[nodiscard]] std::string save() const {
    return std::apply(
        [](const auto&... parts) {
          return detail::save_learned(title, std::vector{hooks::save(parts.policy)...});
        },
        parts_);
  }

  void restore(std::string_view state) {
    std::vector<std::string> states;
    detail::restore_learned(title, state, states);
    states.resize(1 + sizeof...(Rest));
    auto next = states.begin();
    for_each([&](auto& part) { hooks::restore(part.policy, *next++); });
  }

 private:
  static constexpr std::string_view title = "weighted sum 1";

  template <class Visit>
  void for_each(Visit visit) {
    std::apply([&](auto&... parts) { (visit(parts), ...); }, parts_);
  }

  std::tuple<Weighted<First>, Weighted<Rest>...> parts_;
};

namespace detail {

/// A filter as a policy with no preferences.
template <Filter Type>
struct Indifferent {
  Type filter;

  static Score score(const Candidate& /*candidate*/) { return 0; }
  std::optional<Objection> check(const Candidate& candidate) { return filter.check(candidate); }
  bool indexable() { return hooks::indexable(filter); }
  void observe(const Request& request, const Census& census) {
    hooks::observe(filter, request, census);
  }
  std::uint64_t epoch() { return hooks::epoch(filter); }
  [[nodiscard]] std::string save() const { return hooks::save(filter); }
  void restore(std::string_view state) { hooks::restore(filter, state); }
};

}  // namespace detail

/// The policy, choosing only among candidates that all the filters pass.
template <Policy Type, Filter... Filters>
auto filtered(Type policy, Filters... filters) {
  return WeightedSum<Type, detail::Indifferent<Filters>...>{{1, std::move(policy)},
                                                            {0, {std::move(filters)}}...};
}

}  // namespace accelsched
