#pragma once

#include <functional>

#include "scenario.hpp"

namespace accelsched::storm {

/// A smaller scenario that still `fails`: by delta debugging over the events, and by putting
/// settings and fields back to their defaults, until neither changes anything.
Scenario shrink(Scenario scenario, const std::function<bool(const Scenario&)>& fails);

}  // namespace accelsched::storm
