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
inline constexpr double patience = 0.028;
/// The cost of a device being half used, beyond what its remainder will waste.
inline constexpr double split_cost = 0.015;

/// The part of a node's free devices that is lost when a scalar runs out: on a cluster that is
/// filling up, and on one where work ends as fast as it comes and so frees them again.
inline constexpr double stranding_when_filling = 1.3;
inline constexpr double stranding_when_steady = 0.15;

/// On a cluster where work ends as fast as it comes, this part of a free share's value depends on
/// the chance that the next request fits it.
inline constexpr double readiness_when_steady = 0.35;

/// Pressure is a request's share of the demand over its share of the supply. It is capped at this.
inline constexpr double max_pressure = 4;
/// The premium, at a pressure of 1, on a device of a model that some requests insist on.
inline constexpr double model_price = 0.58;
/// The premium, at a pressure of 1, on each device of the room for a request for several.
inline constexpr double large_room_price = 0.1;
/// That premium is so much higher where no request is for a fraction, since broken nodes are then
/// nearly the only waste. The rise begins at `large_cluster` nodes, and is complete at twice that.
inline constexpr double large_room_bonus = 0.15;
/// The premium, at a pressure of 1, on the room for a request for one whole device.
inline constexpr double small_room_price = 0.01;
/// A nearly empty node is worth this part of an empty one's room, as it may soon have that room.
inline constexpr double recovery = 0.33;

/// The part of a node's free devices that is lost if no request in the mix fits it; and the part of
/// the demand that must fit for half of that to be saved.
inline constexpr double unwanted = 0.65;
inline constexpr double unwanted_midpoint = 0.19;
/// The part of a node's scalars that is taken to go unused, since requests do not fit exactly.
inline constexpr double scalar_waste = 0.28;
/// `unwanted` and `scalar_waste` fall to zero at so many nodes. A large cluster sees enough
/// requests to fill most leftovers, and there the two would only keep many nodes partly used.
inline constexpr std::int64_t large_cluster = 500;
/// From 0 to 1: whether stranding grows with the square of a shortfall, or with its cube.
inline constexpr double stranding_curve = 0.45;
/// After so many requests, what they say of stranding counts half.
inline constexpr double requests_to_trust = 2;

/// The weight of caution: so much for the chance of a new kind of request, and so much more during
/// the first few, less a threshold.
inline constexpr double novelty = 0.9;
inline constexpr double earliness = 1.25;
inline constexpr double first_requests = 3.8;
inline constexpr double least_caution = 0.02;
/// At a weight of 1, the cost of using a node with as much free as the largest has; and, for each
/// of its devices, that of being the first on it.
inline constexpr double unseen_devices = 0.25;
inline constexpr double unseen_cpus = 1.1;
inline constexpr double unseen_memory = 0.02;
inline constexpr double unseen_whole_node = 0.06;

/// The part of a gang's devices that is lost when a network domain loses the room for it, if such
/// gangs are all of the demand.
inline constexpr double domain_room_price = 0.1;
/// Likewise, the cost of using a domain that is empty. It falls with the square of the idle nodes.
inline constexpr double domain_recovery = 6;
/// With no gangs seen, this makes the fuller domain win when little else differs.
inline constexpr double domain_tightness = 0.002;

/// These make the fuller node win when little else differs.
inline constexpr double device_tightness = 0.006;
inline constexpr double scalar_tightness = 0.0015;

/// One device, in the units of a score.
inline constexpr std::int64_t whole = Quantity::units_per_whole;

/// The part of each device that a task is taken to waste if its devices have none of the links that
/// the node could give them. It is a judgement and was not fitted, since the traces have no links.
inline constexpr double weak_links = 0.5;

}  // namespace accelsched::detail::tuning
