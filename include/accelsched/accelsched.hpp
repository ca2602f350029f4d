#pragma once

// The umbrella for placement: requests, the cluster ledger, both placers and every built-in policy.
//
// The rest is included by name, because a program that uses the headers alone compiles all that it
// includes: scheduling/scheduler.hpp and stage/stage_scheduler.hpp for the schedulers, and
// placement/ranks.hpp, placement/environment.hpp and cluster/views.hpp, which need range-v3.

#include <accelsched/cluster/cluster.hpp>
#include <accelsched/cluster/overlay.hpp>
#include <accelsched/placement/any_policy.hpp>
#include <accelsched/placement/gang_placer.hpp>
#include <accelsched/placement/placer.hpp>
#include <accelsched/placement/policies/best_fit.hpp>
#include <accelsched/placement/policies/compose.hpp>
#include <accelsched/placement/policies/dot_product.hpp>
#include <accelsched/placement/policies/fgd.hpp>
#include <accelsched/placement/policies/first_fit.hpp>
#include <accelsched/placement/policies/idle_device_reserve.hpp>
#include <accelsched/placement/policies/lookahead.hpp>
#include <accelsched/placement/policies/random_fit.hpp>
#include <accelsched/placement/policies/spread.hpp>
#include <accelsched/resource/request.hpp>
