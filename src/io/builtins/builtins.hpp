#pragma once

// The built-in policies, by the names that the command, the C API and event logs use for them. Each
// maker throws `InvalidInput` for an unknown name, and lists the known ones.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/placement/any_policy.hpp>
#include <accelsched/scheduling/options.hpp>
#include <accelsched/scheduling/order.hpp>

namespace accelsched::io::builtins {

// In each list of names, the first is the default.

std::vector<std::string> order_names();
AnyOrder make_order(std::string_view name);

std::vector<std::string> backfill_names();
Backfill make_backfill(std::string_view name, std::size_t depth);

std::vector<std::string> defrag_names();
Defrag make_defrag(std::string_view name);

std::vector<std::string> policy_names();
/// Only `random` uses the seed. `fgd` needs a workload, so only `sim::make_policy` can make it.
AnyPolicy make_policy(std::string_view name, std::uint64_t seed = 0);

}  // namespace accelsched::io::builtins
