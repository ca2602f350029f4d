#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/placement/placer.hpp>
#include <accelsched/sim/pack.hpp>
#include <accelsched/sim/random.hpp>

namespace accelsched::sim {

/// The settings of a `Churn`.
struct ChurnOptions {
  /// The tasks present ask for up to this multiple of the GPUs.
  double load = 1;
  /// Seeds the choice of which tasks leave.
  std::uint64_t seed = 1;
  /// The settings of the placer.
  PlacerOptions placer{};
};

/// Starts with an empty cluster of these nodes. Throws `InvalidInput` if they have no GPUs, or the
/// load is zero.
template <Policy Chooser>
class Churn {
 public:
  /// The placer points to the cluster, so this cannot be copied.
  Churn(const std::vector<NodeSpec>& nodes, Chooser policy, const ChurnOptions& options = {})
      : cluster_(make_cluster(nodes)),
        placer_(cluster_, std::move(policy), options.placer),
        gpus_(cluster_.capacity().gpus().to_double()),
        limit_(options.load * gpus_),
        random_(options.seed) {
    if (limit_.is_zero()) throw InvalidInput("churn needs some GPUs and a load above 0");
  }
  Churn(const Churn&) = delete;
  /// This cannot be assigned to either.
  Churn& operator=(const Churn&) = delete;
  /// Drops the cluster and its tasks.
  ~Churn() = default;

  /// Lets tasks leave as the load requires, and then places and commits this one. Returns where it
  /// went, or why it was refused.
  Outcome<Placement> arrive(const Request& request) {
    const Quantity asked = gpus_asked(request);
    while (asked_ + asked > limit_ && !present_.empty()) depart();
    Outcome<Placement> placed = placer_.place(request);
    present_.push_back({placed ? *cluster_.commit(*placed) : AllocationId{}, asked});
    asked_ += asked;
    return placed;
  }

  /// Whether the load has been reached, so that tasks have begun to leave.
  [[nodiscard]] bool is_steady() const { return steady_; }
  /// The tasks that have arrived and not left, refused ones included.
  [[nodiscard]] std::size_t tasks_present() const { return present_.size(); }
  /// The cluster as it is now.
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// The percentage of the GPUs that is allocated now.
  [[nodiscard]] double allocated_percent() const {
    return 100 * cluster_.allocated().gpus().to_double() / gpus_;
  }

 private:
  struct Present {
    AllocationId allocation;
    Quantity asked;
  };

  void depart() {
    Present& leaving = present_[random_.below(present_.size())];
    cluster_.release(leaving.allocation);
    asked_ -= leaving.asked;
    leaving = present_.back();
    present_.pop_back();
    steady_ = true;
  }

  Cluster cluster_;
  Placer<Cluster, Chooser> placer_;
  double gpus_;
  Quantity limit_;
  Quantity asked_;
  Random random_;
  std::vector<Present> present_;
  bool steady_ = false;
};

}  // namespace accelsched::sim
