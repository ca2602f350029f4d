#include <accelsched/sim/policies.hpp>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/transform.hpp>

#include <accelsched/placement/policies/fgd.hpp>
#include <accelsched/sim/replay.hpp>

#include "../io/builtins/builtins.hpp"

namespace accelsched::sim {

std::vector<std::string> policy_names() { return io::builtins::policy_names(); }
AnyPolicy make_policy(std::string_view name, const Workload& workload, std::uint64_t seed) {
  if (name != "fgd") return io::builtins::make_policy(name, seed);
  const auto requests =
      workload.tasks | ranges::views::transform(&io::Task::request) | ranges::to_vector;
  return Fgd{requests, {.seed = seed}};
}

std::vector<std::string> order_names() { return io::builtins::order_names(); }
AnyOrder make_order(std::string_view name) { return io::builtins::make_order(name); }

std::vector<std::string> backfill_names() { return io::builtins::backfill_names(); }
Backfill make_backfill(std::string_view name, std::size_t depth) {
  return io::builtins::make_backfill(name, depth);
}

std::vector<std::string> defrag_names() { return io::builtins::defrag_names(); }
Defrag make_defrag(std::string_view name) { return io::builtins::make_defrag(name); }

}  // namespace accelsched::sim
