#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <accelsched/detail/config.hpp>
#include <accelsched/placement/policy.hpp>

namespace accelsched {

namespace detail {
class Fragmentation;
}

/// The settings of `Fgd`.
struct FgdOptions {
  /// Fixes the random order of nodes that breaks ties.
  std::uint64_t seed = 0;
  /// The most frequent shapes of request are kept until they cover this percentage of the workload.
  int coverage_percent = 95;
  /// The kind of device whose fragmentation is measured.
  std::string kind{gpu_kind};
};

/// Fragmentation gradient descent, as published by Weng et al. (USENIX ATC 2023).
///
/// A node's fragmentation is the free GPU that a typical request could not use. The workload must
/// be known in advance.
class Fgd {
 public:
  /// Takes the typical requests from `workload`, which is read only here. Throws `InvalidInput`
  /// unless `coverage_percent` is from 1 to 100.
  explicit Fgd(std::span<const Request> workload, FgdOptions options = {});
  /// An independent copy, which scores alike.
  Fgd(const Fgd& other);
  /// Afterwards `other` may only be assigned to or destroyed.
  Fgd(Fgd&& other) noexcept;
  /// Replaces the options and the typical requests with copies of those of `other`.
  Fgd& operator=(const Fgd& other);
  /// Afterwards `other` may only be assigned to or destroyed.
  Fgd& operator=(Fgd&& other) noexcept;
  ~Fgd();

  /// From 0 to 99, by how far the placement lowers the node's fragmentation; 50 for no change.
  Score score(const Candidate& candidate);

  /// A random order of the nodes, fixed by the seed.
  [[nodiscard]] std::uint32_t tie_rank(std::size_t slot) const {
    return static_cast<std::uint32_t>(detail::Hasher{}.add(seed_).add(std::uint64_t{slot}).value());
  }

  /// The published measure for one node, in devices.
  double fragmentation(const Hardware& hardware, const NodeState& state);

 private:
  std::uint64_t seed_;
  std::unique_ptr<detail::Fragmentation> measure_;
};

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/placement/policies/fgd.ipp>
#endif
