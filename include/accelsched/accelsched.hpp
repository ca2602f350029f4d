#pragma once

// What it takes to place single tasks. To keep this cheap to compile, the rest is included by name:
// placement/gang_placer.hpp, placement/environment.hpp, scheduling/scheduler.hpp, cluster/views.hpp
// and placement/policies/fgd.hpp.

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/cluster/overlay.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/placement/policies/compose.hpp>
#include <accelsched/placement/policies/dot_product.hpp>
#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/placement/policies/idle_device_reserve.hpp>
#include <accelsched/placement/policies/lookahead.hpp>
#include <accelsched/placement/policies/random_fit.hpp>
#include <accelsched/placement/policies/spread.hpp>
#include <accelsched/resource/request.hpp>
