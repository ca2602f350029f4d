#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <accelsched/placement/placer.hpp>
#include <accelsched/sim/pack.hpp>
#include <accelsched/sim/random.hpp>

namespace accelsched::sim {

struct ChurnOptions {
  /// The tasks present ask for up to this multiple of the GPUs.
  double load = 1;
  std::uint64_t seed = 1;
  PlacerOptions placer{};
};

/// A cluster under steady arrivals and departures.
///
/// When an arrival would take the demand present past the load, tasks chosen at random leave first.
/// A refused task counts as present until it is chosen, and is not tried again, so every policy
/// sees the same events.
template <Policy Chooser>
class Churn {
 public:
  Churn(const std::vector<NodeSpec>& nodes, Chooser policy, const ChurnOptions& options = {})
      : cluster_(make_cluster(nodes)),
        placer_(cluster_, std::move(policy), options.placer),
        gpus_(cluster_.capacity().gpus().to_double()),
        limit_(options.load * gpus_),
        random_(options.seed) {
    if (limit_.is_zero()) throw InvalidInput("churn needs some GPUs and a load above 0");
  }
  Churn(const Churn&) = delete;
  Churn& operator=(const Churn&) = delete;
  ~Churn() = default;

  /// Returns where the task went, or why it was refused.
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
  [[nodiscard]] std::size_t tasks_present() const { return present_.size(); }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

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
