#pragma once

// What pods that are to start together ask of the scheduler.

#include <span>
#include <string>
#include <vector>

#include "nodes.hpp"
#include "setbacks.hpp"

namespace accelsched::kube {

/// A pod that nothing but room keeps waiting.
struct Applicant {
  const Pod* pod = nullptr;
  std::string queue{};
  ClaimNeeds claims{};
};

struct Demand {
  struct Entry {
    std::string uid{};
    /// A position in the gang's roles.
    std::size_t role = 0;
    /// How many GPUs each of its claims is to be given.
    std::map<std::string, std::size_t> claims{};
  };

  Gang gang{};
  JobTerms terms{};
  /// In the order of their indexes.
  std::vector<Entry> pods{};
};

struct DemandContext {
  const Site& site;
  const Nodes& nodes;
  const Setbacks& setbacks;
};

/// `peers` are the group's pods that have seats, near which the newcomers must stay. Throws
/// `InvalidInput` if the pods contradict each other or the settings.
Demand demand_of(std::span<const Applicant> pods, std::span<const Seat* const> peers,
                 const DemandContext& context);

/// The seats for a demand that has been started. Neighbouring indexes get neighbouring members.
std::map<std::string, Seat> seats_for(const Demand& demand, const Start& start, const Site& site);

}  // namespace accelsched::kube
