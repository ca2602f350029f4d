#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <accelsched/placement/any_policy.hpp>
#include <accelsched/sim/workload.hpp>

namespace accelsched::sim {

/// The names that `make_policy` knows. The first is the default policy.
std::vector<std::string> policy_names();

/// A built-in policy with its default settings. Only fgd looks at the workload, and only fgd and
/// random use the seed. Throws `InvalidInput` for an unknown name.
AnyPolicy make_policy(std::string_view name, const Workload& workload, std::uint64_t seed = 0);

}  // namespace accelsched::sim
