#pragma once

// Policies and orders, as the names of built-in ones, as records, or as objects of the user's.

#include <functional>

#include <accelsched/placement/any_policy.hpp>
#include <accelsched/scheduling/order.hpp>

#include "convert/convert.hpp"
#include "object.hpp"

namespace accelsched::python {

using MakeBuiltIn = std::function<AnyPolicy(std::string_view name)>;
/// Makes a policy, whose built-in parts may need a workload and a seed. It needs the GIL only if
/// some part is Python code.
using PolicyRecipe = std::function<AnyPolicy(const MakeBuiltIn&)>;

/// The result borrows from `retained`, which gains an object for each part that is Python code.
PolicyRecipe recipe_from(nb::handle given, Retained& retained);
AnyPolicy policy_from(nb::handle given, Retained& retained);
AnyOrder order_from(nb::handle given, Retained& retained);

/// An argument for `policy_from`.
struct AnyPolicyGiven {
  nb::object object;
};

template <>
struct Convert<AnyPolicyGiven> {
  static constexpr auto name = const_name("AnyPolicy");
  static AnyPolicyGiven read(nb::handle given, Label /*label*/) { return {nb::borrow(given)}; }
};

}  // namespace accelsched::python
