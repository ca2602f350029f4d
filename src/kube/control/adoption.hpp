#pragma once

// Telling the scheduler of a run that it has not started itself.

#include <span>

#include "run.hpp"

namespace accelsched::kube {

/// Sets the run's job and its seats' allocations. Seats on unknown nodes are left out, and if all
/// are, there is no job.
void adopt(Run& run, Site& site);

/// The amounts, each cut down to the node's.
ResourceVector within(const ResourceVector& amounts, const ResourceVector& capacity);

/// The terms of pods that go together: the lowest priority, the longest limit, and preemptible only
/// if all are. The queue is not set.
JobTerms terms_of(std::span<const Wishes* const> pods);

/// Adds a member to the role that is like this one, or else a new role. Returns its position.
std::size_t add_member(Gang& gang, Role role);

}  // namespace accelsched::kube
