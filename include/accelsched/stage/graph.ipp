#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>

#include <accelsched/stage/graph.hpp>

namespace accelsched {
namespace detail {

/// Follows edges from a stage to its inputs, and throws at the first that leads back.
class CycleFinder : public boost::default_dfs_visitor {
 public:
  using Graph = boost::adjacency_list<>;

  explicit CycleFinder(std::span<const Stage> stages) : stages_(stages) {}

  void discover_vertex(std::size_t stage, const Graph& /*graph*/) { path_.push_back(stage); }
  void finish_vertex(std::size_t /*stage*/, const Graph& /*graph*/) { path_.pop_back(); }

  void back_edge(Graph::edge_descriptor edge, const Graph& graph) const {
    const std::size_t first = boost::target(edge, graph);
    std::string cycle;
    for (auto at = std::find(path_.begin(), path_.end(), first); at != path_.end(); ++at) {
      cycle.append(stages_[*at].name).append(" after ");
    }
    throw InvalidInput("the stages form a cycle: " + cycle + stages_[first].name);
  }

 private:
  std::span<const Stage> stages_;
  std::vector<std::size_t> path_;
};

struct GraphBuilder {
  static StageGraph build(std::vector<Stage> stages) {
    std::map<std::string_view, std::size_t> positions;
    for (std::size_t at = 0; at < stages.size(); ++at) {
      const std::string& name = stages[at].name;
      if (name.empty() || positions.emplace(name, at).second) continue;
      throw InvalidInput("two stages are named '" + name + "'");
    }
    StageGraph made;
    CycleFinder::Graph edges{stages.size()};
    for (std::size_t at = 0; at < stages.size(); ++at) {
      std::vector<std::size_t>& inputs = made.inputs_.emplace_back();
      for (const std::string& name : stages[at].after) {
        const auto input = positions.find(name);
        if (input == positions.end()) {
          throw InvalidInput("stage '" + stages[at].name + "' comes after '" + name +
                             "', which is not in the graph");
        }
        inputs.push_back(input->second);
      }
      std::sort(inputs.begin(), inputs.end());
      inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
      for (const std::size_t input : inputs) boost::add_edge(at, input, edges);
    }
    boost::depth_first_search(edges, boost::visitor(CycleFinder{stages}));
    made.stages_ = std::move(stages);
    return made;
  }
};

}  // namespace detail

ACCELSCHED_INLINE StageGraph graph_of(std::vector<Stage> stages) {
  return detail::GraphBuilder::build(std::move(stages));
}

}  // namespace accelsched
