#pragma once

// Apart from the scheduler's header, since from headers alone it brings in Boost.Graph, which is
// slow to compile.

#include <vector>

#include <accelsched/detail/config.hpp>
#include <accelsched/stage/stage.hpp>

namespace accelsched {

/// Links stages by the names in their `after` lists, for `StageScheduler::submit_graph`. Throws
/// `InvalidInput` for a repeated or unknown name, and for a cycle, which the message spells out.
StageGraph graph_of(std::vector<Stage> stages);

}  // namespace accelsched

#ifndef ACCELSCHED_COMPILED
#include <accelsched/stage/graph.ipp>
#endif
