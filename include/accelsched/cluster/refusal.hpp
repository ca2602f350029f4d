#pragma once

#include <algorithm>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include <accelsched/detail/short_list.hpp>
#include <accelsched/resource/quantity.hpp>

namespace accelsched {

/// Why a node was ruled out. A node is counted under the first rule that it breaks.
enum class Rule : std::uint8_t {
  // No amount of waiting helps against these.
  labels,
  capacity,           ///< the node is too small, even when idle
  device_model,       ///< too few devices of the models asked for
  device_memory,      ///< too few devices with enough memory in all
  device_capability,  ///< too few devices with the compute capability
  gang_capacity,      ///< too few of a gang's members fit, even on an idle cluster
  node_gone,          ///< a plan names a node that has left
  // These may pass.
  excluded = 64,  ///< outside the call's `NodeMask`
  cordoned,
  device_failed,
  free_devices,  ///< too few devices have room
  free_share,    ///< no single device has room for the fraction
  free_amount,   ///< too little of a scalar resource is free
  filter,        ///< the policy objected
  stale,         ///< the node changed after the plan was made
  gang_room,     ///< too few of a gang's members fit now
  search_limit,  ///< the search for a gang of mixed roles gave up; it may yet fit
};

constexpr bool is_permanent(Rule rule) { return rule < Rule::excluded; }

namespace detail {
constexpr bool is_about_gang(Rule rule) {
  return rule == Rule::gang_capacity || rule == Rule::gang_room || rule == Rule::search_limit;
}
}  // namespace detail

/// Some nodes that were ruled out for the same reason. Under a rule about a gang, the amounts count
/// members, `detail` says which and where, and `nodes` are those with room for any.
struct Shortfall {
  Rule rule = Rule::free_amount;
  /// The resource or kind of device; empty if the rule concerns none.
  std::string resource{};
  /// The label, the filter's name, or what was required of the devices.
  std::string detail{};
  Amount needed{};
  /// The most that any of these nodes offers.
  Amount best{};
  std::size_t nodes = 1;
  /// 0 for the request itself, n for its n-th fallback.
  std::size_t wish = 0;

  friend bool operator==(const Shortfall&, const Shortfall&) = default;
};

/// A "no", with its numbers.
struct Refusal {
  using Shortfalls = detail::ShortList<Shortfall, 6>;

  /// By wish, and within a wish the nearest miss first. Empty only if there are no nodes.
  Shortfalls shortfalls{};

  /// True for *never on this cluster*, false for *not now*.
  [[nodiscard]] bool is_permanent() const {
    return std::all_of(shortfalls.begin(), shortfalls.end(),
                       [](const Shortfall& each) { return accelsched::is_permanent(each.rule); });
  }

  friend bool operator==(const Refusal&, const Refusal&) = default;
};

/// The enumerator's name.
constexpr std::string_view to_string(Rule rule) {
  switch (rule) {
    case Rule::labels: return "labels";
    case Rule::capacity: return "capacity";
    case Rule::device_model: return "device_model";
    case Rule::device_memory: return "device_memory";
    case Rule::device_capability: return "device_capability";
    case Rule::gang_capacity: return "gang_capacity";
    case Rule::node_gone: return "node_gone";
    case Rule::excluded: return "excluded";
    case Rule::cordoned: return "cordoned";
    case Rule::device_failed: return "device_failed";
    case Rule::free_devices: return "free_devices";
    case Rule::free_share: return "free_share";
    case Rule::free_amount: return "free_amount";
    case Rule::filter: return "filter";
    case Rule::stale: return "stale";
    case Rule::gang_room: return "gang_room";
    case Rule::search_limit: return "search_limit";
  }
  return "unknown";
}

namespace detail {

inline std::string complaint(const Shortfall& shortfall) {
  const std::string& what = shortfall.resource;
  switch (shortfall.rule) {
    case Rule::labels: return "not matching label " + shortfall.detail;
    case Rule::capacity: return "too small in " + what;
    case Rule::device_model: return "lacking " + what + " of model " + shortfall.detail;
    case Rule::device_memory: return "lacking " + what + " with memory of " + shortfall.detail;
    case Rule::device_capability: return "lacking " + what + " of capability " + shortfall.detail;
    case Rule::node_gone: return "gone from the cluster";
    case Rule::excluded: return "excluded from this call";
    case Rule::cordoned: return "cordoned";
    case Rule::device_failed: return "short of healthy " + what;
    case Rule::free_share: return "with no single " + what + " that has room";
    case Rule::free_devices:
    case Rule::free_amount: return "short of " + what;
    case Rule::filter:
      return "ruled out by " + shortfall.detail + (what.empty() ? "" : " for " + what);
    case Rule::stale: return "changed since the plan was made";
    default: return "ruled out";
  }
}

inline std::string gang_complaint(const Shortfall& shortfall) {
  const std::string members = to_string(shortfall.needed) + ' ' + shortfall.detail;
  if (shortfall.rule == Rule::search_limit) return "gave up the search for room for " + members;
  if (shortfall.resource.empty()) return "no room for " + members;
  return "room for " + to_string(shortfall.best) + " of " + members + ", limited by " +
         shortfall.resource;
}

}  // namespace detail

/// "2 nodes short of cpus (at best 2 of 4)", or "room for 2 of 3 members, limited by gpu".
inline std::string to_string(const Shortfall& shortfall) {
  if (detail::is_about_gang(shortfall.rule)) return detail::gang_complaint(shortfall);
  std::string text = std::to_string(shortfall.nodes) +
                     (shortfall.nodes == 1 ? " node " : " nodes ") + detail::complaint(shortfall);
  if (shortfall.needed.units() != 0) {
    text += " (at best " + to_string(shortfall.best) + " of " + to_string(shortfall.needed) + ")";
  }
  return text;
}

inline std::string to_string(const Refusal& refusal) {
  std::string text = refusal.is_permanent() ? "never on this cluster: " : "";
  if (refusal.shortfalls.empty()) return text + "it has no nodes";
  const Shortfall* before = nullptr;
  for (const Shortfall& shortfall : refusal.shortfalls) {
    if (before != nullptr && before->wish != shortfall.wish) {
      text += "; fallback " + std::to_string(shortfall.wish) + ": ";
    } else if (before != nullptr) {
      text += detail::is_about_gang(before->rule) ? "; " : ", ";
    }
    text += to_string(shortfall);
    before = &shortfall;
  }
  return text;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Refusal& refusal) {
  return out << to_string(refusal);
}

}  // namespace accelsched
