#pragma once

// The lookahead policy's constants. Values are in devices; docs/lookahead.md says how they were
// chosen.
//
// The policy must score alike in every build, so its floating-point code only multiplies, divides
// and takes square roots, which IEEE 754 fixes exactly. Each result becomes an integer before it is
// added to anything, which leaves a compiler nothing to fuse or reorder.

#include <cstdint>

#include <accelsched/resource/quantity.hpp>

namespace accelsched::detail::tuning {

/// A size that makes up this part of all fractional requests has an even chance of arriving to fill
/// a given free share.
inline constexpr double patience = 0.035;
/// The cost of a device being half used, beyond what its remainder will waste.
inline constexpr double split_cost = 0.02;

/// The part of a node's free devices that is lost when a scalar runs out: on a cluster that is
/// filling up, and on one where work ends as fast as it comes and so frees them again.
inline constexpr double stranding_when_filling = 0.9;
inline constexpr double stranding_when_steady = 0.15;

/// On a cluster where work ends as fast as it comes, this part of a free share's value depends on
/// the chance that the next request fits it.
inline constexpr double readiness_when_steady = 0.35;

/// Pressure is a request's share of the demand over its share of the supply. It is capped at this.
inline constexpr double max_pressure = 3.5;
/// The premium, at a pressure of 1, on a device of a model that some requests insist on.
inline constexpr double model_price = 0.7;
/// The premium, at a pressure of 1, on each device of the room for a request for several.
inline constexpr double large_room_price = 0.19;
/// The premium, at a pressure of 1, on the room for a request for one whole device.
inline constexpr double small_room_price = 0.035;
/// A nearly empty node is worth this part of an empty one's room, as it may soon have that room.
inline constexpr double recovery = 0.35;

/// These make the fuller node win when little else differs.
inline constexpr double device_tightness = 0.005;
inline constexpr double scalar_tightness = 0.0008;

/// One device, in the units of a score.
inline constexpr std::int64_t whole = Quantity::units_per_whole;

/// The part of each device that a task is taken to waste if its devices have none of the links that
/// the node could give them. It is a judgement and was not fitted, since the traces have no links.
inline constexpr double weak_links = 0.5;

}  // namespace accelsched::detail::tuning
