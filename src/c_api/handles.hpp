#pragma once

#include <memory>

#include <accelsched/accelsched.h>
#include <accelsched/cluster/cluster.hpp>
#include <accelsched/probe/inventory.hpp>

// NOLINTBEGIN(readability-identifier-naming)
struct accelsched_cluster {
  /// Null if a scheduler owns it.
  std::shared_ptr<accelsched::Cluster> own;
  const accelsched::Cluster* view;
  /// A policy's state from the snapshot that this was restored from. New placers start from it.
  std::string learned{};
};

struct accelsched_inventory {
  accelsched::probe::Inventory inventory;
};
// NOLINTEND(readability-identifier-naming)
