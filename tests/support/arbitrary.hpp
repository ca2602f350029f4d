#pragma once

// Seeded inputs for the property tests. The ranges are narrow, so that ties and exact fits abound.

#include <string>

#include <accelsched/cluster/node.hpp>
#include <accelsched/resource/request.hpp>
#include <accelsched/sim/random.hpp>

namespace accelsched::testing {

NodeSpec arbitrary_node(sim::Random& random, const std::string& name);
Request arbitrary_request(sim::Random& random);

}  // namespace accelsched::testing
