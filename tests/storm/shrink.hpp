#pragma once

#include <functional>

#include "scenario.hpp"

namespace accelsched::storm {

/// A smaller scenario that still `fails`: by delta debugging over the events, and by putting
/// settings and fields back to their defaults, until neither changes anything or it has tried
/// 1,500.
Scenario shrink(Scenario scenario, const std::function<bool(const Scenario&)>& fails);

}  // namespace accelsched::storm
