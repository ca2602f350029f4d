#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

namespace accelsched::storm {

enum class Oracle : std::uint8_t {
  // Safety
  capacity,      ///< no node is over-committed, and every loan is accounted for
  placement,     ///< members get what they asked for, where and when they may
  quota,         ///< no start breaks a limit, or takes a guarantee that is not lent
  books,         ///< the scheduler and the host agree on what runs
  whole_gangs,   ///< no gang is partial, unless its terms allow that
  deadlines,     ///< reclaims give their grace, and the host is woken for what is due
  stale_events,  ///< a message about what is over is ignored
  no_exception,  ///< valid calls do not throw
  caches,        ///< caches change no decision, explanation or snapshot
  restarts,      ///< nor do restarts
  // Progress
  first_in_line,  ///< a job that fits, and has nobody ahead, starts
  backfill,       ///< so does one that can delay nobody ahead
  strict_order,   ///< without backfill, nothing passes a blocked job
  booking,        ///< the first in line for some nodes is booked for when they come free
  not_delayed,    ///< no later job takes the room that it would have had soonest
  borrows,        ///< a best-effort job takes slack or free room that nobody ahead waits for
  growth,         ///< an elastic run takes room that nobody waits for
  fixed_point,    ///< a second `decide` has nothing to add
  rest,           ///< the storm ends, and leaves only jobs that cannot run
  // No eviction in vain
  right,          ///< each eviction has the ground that it names
  needed,         ///< a reclaim is open only while a job with the right to it waits
  no_spare,       ///< that job could not do without the victim
  beneficiary,    ///< it starts once its victims have gone
  fresh_start,    ///< nothing is started only to be reclaimed at once
  not_in_place,   ///< nothing is stopped only to start again where it was
  bounded_stops,  ///< no job is stopped without end
  drains,         ///< nothing is drained for nobody
  // The right victims
  preempts,         ///< a job that could start by preempting does so
  lowest_priority,  ///< no victim is more urgent than it has to be
  extras_yield,     ///< elastic extras make way for waiting jobs
  held_room,        ///< held and booked room goes to a job that outranks its holder
  repair,           ///< a gang is repaired as soon as it fits
  repair_keeps,     ///< it keeps the room that it has regained
  repair_preempts,  ///< it preempts as a waiting job would
  repair_time,      ///< it gets its time, and no more
  // Retries
  retry,  ///< a retry avoids the nodes that failed it
  // Explanations
  why_reason,         ///< the reason is true
  why_names,          ///< so are the job, window or offer that it names
  estimate_possible,  ///< the running jobs' limits allow the estimate
  estimate_kept,      ///< it is kept, unless one of the manual's causes intervenes
};

inline constexpr auto oracle_names = std::to_array<std::string_view>({"capacity",
                                                                      "placement",
                                                                      "quota",
                                                                      "books",
                                                                      "whole_gangs",
                                                                      "deadlines",
                                                                      "stale_events",
                                                                      "no_exception",
                                                                      "caches",
                                                                      "restarts",
                                                                      "first_in_line",
                                                                      "backfill",
                                                                      "strict_order",
                                                                      "booking",
                                                                      "not_delayed",
                                                                      "borrows",
                                                                      "growth",
                                                                      "fixed_point",
                                                                      "rest",
                                                                      "right",
                                                                      "needed",
                                                                      "no_spare",
                                                                      "beneficiary",
                                                                      "fresh_start",
                                                                      "not_in_place",
                                                                      "bounded_stops",
                                                                      "drains",
                                                                      "preempts",
                                                                      "lowest_priority",
                                                                      "extras_yield",
                                                                      "held_room",
                                                                      "repair",
                                                                      "repair_keeps",
                                                                      "repair_preempts",
                                                                      "repair_time",
                                                                      "retry",
                                                                      "why_reason",
                                                                      "why_names",
                                                                      "estimate_possible",
                                                                      "estimate_kept"});
static_assert(oracle_names.size() == static_cast<std::size_t>(Oracle::estimate_kept) + 1);

constexpr std::size_t index_of(Oracle oracle) { return static_cast<std::size_t>(oracle); }

/// What an oracle throws.
struct Violation {
  Oracle oracle{};
  std::string message{};
};

/// Counts how often each oracle has had a case to judge, and throws at the first fault.
struct Verdicts {
  /// `describe` is called only for a fault.
  template <class Describe>
  void expect(Oracle oracle, bool holds, Describe describe) {
    ++applied[index_of(oracle)];
    if (!holds && !muted[index_of(oracle)]) throw Violation{oracle, describe()};
  }

  std::array<std::uint64_t, oracle_names.size()> applied{};
  /// The oracles whose faults are let pass, so that those behind them can be seen.
  std::bitset<oracle_names.size()> muted{};
};

}  // namespace accelsched::storm
