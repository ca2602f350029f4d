#pragma once

// The core. Two slow headers are left out: cluster/views.hpp and placement/policies/fgd.hpp.

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/cluster/overlay.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/environment.hpp>
#include <accelsched/placement/gang_placer.hpp>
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
