#pragma once

#include <algorithm>

#include <accelsched/placement/policy.hpp>

namespace accelsched {

/// The exchange rate between resources: each amount here counts as one. Zero ignores a resource.
/// The defaults are those of the best-fit baseline in the FGD paper.
struct ReferenceNode {
  /// The CPUs that count as one node.
  Quantity cpus = 128;
  /// The devices that count as one node.
  Quantity devices = 8;
  /// The memory that counts as one node; ignored by default.
  Bytes memory{};
};

namespace detail {

/// `amount / reference` in billionths, capped at a million wholes so that sums cannot overflow.
template <class Counted>
Score part_of(Counted amount, Counted reference) {
  constexpr double cap = 1e15;
  if (reference.is_zero()) return 0;
  // IEEE division and multiplication round alike everywhere, and no sum is here to be fused.
  const double ratio = static_cast<double>(amount.units()) / static_cast<double>(reference.units());
  return static_cast<Score>(std::min(ratio * Quantity::units_per_whole, cap));
}

}  // namespace detail
}  // namespace accelsched
