#include "support/gang_rig.hpp"

template class accelsched::GangPlacer<accelsched::Cluster>;

namespace accelsched::testing {

GangRig::GangRig(const std::vector<std::string>& levels)
    : indexed_(cluster, {.levels = levels, .max_cached_requests = 3}),
      scanning_(cluster, {.levels = levels, .search = Search::scan}) {}

GangRig::~GangRig() = default;

void GangRig::add_nodes(const std::vector<int>& free_gpus, int size, const Labels& labels) {
  for (const int free : free_gpus) {
    const NodeId node = cluster.add_node({.name = 'n' + std::to_string(added_++),
                                          .resources = {cpus(64)},
                                          .devices = gpus(size),
                                          .labels = labels});
    if (free == size) continue;
    const auto busy =
        cluster.node(node).hardware().healthy().first(static_cast<std::size_t>(size - free));
    REQUIRE(cluster.adopt({.node = node, .grants = {{busy}}}));
  }
}

Outcome<Members> GangRig::grow(const Gang& gang, const Members& running, GangOptions options) {
  Outcome<Members> decided = indexed_.grow(gang, running, options);
  const bool scan_agrees = scanning_.grow(gang, running, options) == decided;
  REQUIRE(scan_agrees);
  return decided;
}

Members GangRig::start(const Gang& gang) {
  Members members = *place(gang);
  last_ids = *cluster.commit(plan_of(members));
  return members;
}

std::string GangRig::describe(const Outcome<Members>& placed) const {
  if (!placed) return to_string(placed.refusal());
  std::string text;
  std::size_t run = 0;
  for (std::size_t at = 0; at < placed->size(); ++at) {
    const NodeId node = (*placed)[at].placement.node;
    ++run;
    if (at + 1 < placed->size() && (*placed)[at + 1].placement.node == node) continue;
    text += (text.empty() ? "" : " ") + cluster.node(node).name() + ':' + std::to_string(run);
    run = 0;
  }
  return text;
}

}  // namespace accelsched::testing
