#pragma once

#include <string>
#include <vector>

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/placement/gang_placer.hpp>

#include "support/catch.hpp"

// Compiled once, in gang_rig.cpp.
extern template class accelsched::GangPlacer<accelsched::Cluster>;

namespace accelsched::testing {

/// A cluster with an indexed and a scanning gang placer, which must agree on every decision.
class GangRig {
 public:
  explicit GangRig(const std::vector<std::string>& levels = {});
  GangRig(const GangRig&) = delete;
  GangRig& operator=(const GangRig&) = delete;
  ~GangRig();

  /// Adds nodes n0, n1, ... of `size` GPUs, of which those numbers are free.
  void add_nodes(const std::vector<int>& free_gpus, int size, const Labels& labels = {});

  Outcome<Members> grow(const Gang& gang, const Members& running, GangOptions options = {});
  Outcome<Members> place(const Gang& gang, GangOptions options = {}) {
    return grow(gang, {}, options);
  }

  /// Places and commits; the gang must fit. The ids are left in `last_ids`.
  Members start(const Gang& gang);

  /// The nodes in order with their numbers of members, as "n0:4 n2:1"; or the refusal in words.
  [[nodiscard]] std::string describe(const Outcome<Members>& placed) const;
  std::string layout(const Gang& gang) { return describe(place(gang)); }

  Cluster cluster;
  std::vector<AllocationId> last_ids;

 private:
  int added_ = 0;
  GangPlacer<Cluster> indexed_;
  GangPlacer<Cluster> scanning_;
};

}  // namespace accelsched::testing
