#pragma once

#include <cstddef>
#include <cstdint>

namespace accelsched::storm {

enum class Preemptor : std::uint8_t { task, gang, gang_in_one_rack };

/// How the scheduler's victims compare with the best. Those are the ones that lose the least work,
/// of all the sets whose highest priority is the least possible.
struct VictimFigures {
  std::size_t cases = 0;
  /// The cases in which its victims did not let the job start; had a higher priority than need be;
  /// and included one that could have stayed.
  std::size_t missed = 0;
  std::size_t too_urgent = 0;
  std::size_t with_a_spare = 0;
  /// The cases in which they lost no more work than the best.
  std::size_t best = 0;
  /// Of the work that they lost to the work that the best lose.
  double mean_ratio = 0;
  double worst_ratio = 0;
};

/// Each case has four nodes of 4 GPUs in two racks, up to 12 running tasks and gangs, and an urgent
/// job that can start only by preempting. Every set of victims is tried.
VictimFigures compare_victims(Preemptor preemptor, bool has_mixed_priorities, std::size_t cases);

}  // namespace accelsched::storm
