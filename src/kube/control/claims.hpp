#pragma once

// Judging, allocating and freeing pods' resource claims.

#include <map>
#include <string>
#include <vector>

#include "writer.hpp"

namespace accelsched::kube {

/// The addresses of the GPUs of each claim, by the claim's key.
using ClaimedDevices = std::map<std::string, std::vector<std::string>>;

/// What a waiting pod's claims ask of the scheduler.
struct ClaimNeeds {
  /// How many GPUs each claim is to be given.
  std::map<std::string, std::size_t> counts{};
  std::string model{};
  /// The nodes of claims that are allocated already.
  std::vector<std::string> nodes{};
  /// What must happen first; empty if nothing must.
  std::string delay{};

  [[nodiscard]] std::size_t gpus() const;
};

/// Other drivers' claims are left to kube-scheduler. Throws `InvalidInput` for a claim that may be
/// for GPUs, and is not simple enough to judge.
ClaimNeeds needs_of_claims(const Pod& pod, const Mirror& mirror);

/// Whether the claim has GPUs, and is reserved for this pod alone.
bool is_own_claim(const Claim& claim, const std::string& uid);

/// Takes the next step towards giving the claim these devices, for the pod on that node.
void allocate(const Claim& claim, const Pod& pod, const std::string& node,
              const std::vector<std::string>& devices, const Mirror& mirror, Writer& writer);

void deallocate(const Claim& claim, Writer& writer);

}  // namespace accelsched::kube
