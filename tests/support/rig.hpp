#pragma once

#include <string>

#include <accelsched/accelsched.hpp>

#include "support/catch.hpp"

// Compiled once, in rig.cpp.
extern template class accelsched::Placer<accelsched::Cluster, accelsched::AnyPolicy>;

namespace accelsched::testing {

using AnyPlacer = Placer<Cluster, AnyPolicy>;

/// A cluster with an indexed and a scanning placer. Every decision is asked of both, and must be
/// the same.
class Rig {
 public:
  explicit Rig(const AnyPolicy& policy = DefaultPolicy{}, PlacerOptions options = {});
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  Outcome<Placement> place(const Request& request, PlaceOptions options = {});

  /// Places and commits; the request must fit.
  Allocation start(const Request& request, AllocationTerms terms = {});

  /// Starts the request until it is refused, and returns how many started.
  int fill_with(const Request& request);

  /// Places and commits, and returns the node's name; or else the refusal in words.
  std::string run(const Request& request, PlaceOptions options = {});

  /// Holds resources on a node without asking the policy.
  AllocationId occupy(NodeId node, const ResourceVector& resources, DeviceSet devices = {},
                      Quantity share = 1);

  Cluster cluster;

 private:
  AnyPlacer indexed_;
  AnyPlacer scanning_;
};

}  // namespace accelsched::testing
