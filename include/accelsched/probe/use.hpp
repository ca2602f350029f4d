#pragma once

#include <accelsched/cluster/node.hpp>
#include <accelsched/probe/inventory.hpp>
#include <accelsched/scheduling/lending.hpp>

namespace accelsched::probe {

/// An owner's use of its GPUs, for `Scheduler::report_use`. `lent` is `Slack::lent` of its node.
///
/// A GPU has one utilisation for all who use it. The owner is charged with what the borrowers
/// cannot account for, and with all of its share once the GPU is nearly saturated, since its own
/// need is then hidden. GPUs without a reading are left out.
UseSample use_of(const Inventory& inventory, const Node& node, const Placement& held,
                 const Placement& lent);

}  // namespace accelsched::probe
