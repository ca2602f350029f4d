#include <accelsched/sim/pack.hpp>

#include <accelsched/sim/policies.hpp>

#include "support/rig.hpp"

namespace accelsched::sim {

TEST_CASE("The synthetic workload depends on its seed alone, and reaches its load") {
  const Workload workload = synthetic_workload({.nodes = 50, .load = 1.5, .seed = 3});
  CHECK(workload.tasks == synthetic_workload({.nodes = 50, .load = 1.5, .seed = 3}).tasks);
  CHECK(workload.tasks != synthetic_workload({.nodes = 50, .load = 1.5, .seed = 4}).tasks);

  Quantity asked;
  for (const io::Task& task : workload.tasks) asked += gpus_asked(task.request);
  const Quantity limit = Quantity{1.5} * gpu_count(workload);
  CHECK(asked <= limit);
  CHECK(asked > limit - 8);
}

TEST_CASE("Inflating uses every task once before it draws any again") {
  Workload workload{.nodes = {{.name = "a", .devices = gpus(10)}}};
  for (const char* name : {"a", "b", "c", "d"})
    workload.tasks.push_back({name, {.devices = gpu(1)}});
  const Workload inflated = inflate(workload, 1.3, 1);
  REQUIRE(inflated.tasks.size() == 13);
  CHECK(std::is_permutation(workload.tasks.begin(), workload.tasks.end(), inflated.tasks.begin()));

  CHECK_THROWS_WITH(inflate(workload, 0, 1), mentions("above 0"));
  CHECK_THROWS_WITH(inflate({workload.nodes, {{"cpu only"}}}, 1, 1),
                    mentions("no task asks for a GPU"));
}

TEST_CASE("Idle GPUs are sorted by why a task cannot use them") {
  testing::Rig rig;
  const auto add = [&](const char* name, int cores, int count, const char* model) {
    return rig.cluster.add_node(
        {.name = name, .resources = {cpus(cores)}, .devices = gpus(count, model)});
  };
  add("usable", 8, 2, "T4");
  add("stranded", 1, 3, "T4");
  add("unsuitable", 8, 4, "K80");
  rig.occupy(add("sliver and scattered", 8, 2, "T4"), {}, {0}, 0.75);

  const std::vector<io::Task> tasks{{"cpu only"}, {"pair", {{cpus(2)}, gpu(2).of_model("T4")}}};
  const IdleGpus idle = measure_idle_gpus(rig.cluster, tasks);
  CHECK_THAT(idle.usable, close_to(2));
  CHECK_THAT(idle.stranded, close_to(3));
  CHECK_THAT(idle.unsuitable, close_to(4));
  CHECK_THAT(idle.slivers, close_to(0.25));
  CHECK_THAT(idle.scattered, close_to(1));
}

TEST_CASE("The curve gives the allocation at each percent of arrivals") {
  const Workload workload{{{.name = "a", .devices = gpus(4)}},
                          {{"fits", {.devices = gpu(3)}},
                           {"does not", {.devices = gpu(2)}},
                           {"fits", {.devices = gpu(1)}}}};
  const PackResult result = pack(workload, FirstFit{});
  REQUIRE(result.curve.size() == 151);
  CHECK(result.curve[0] == 0);
  CHECK(result.curve[75] == 75);
  CHECK(result.curve[125] == 75);
  CHECK(result.curve[150] == 100);
}

TEST_CASE("Packing accounts for every task and every GPU") {
  const Workload workload = synthetic_workload({.nodes = 40});
  const PackResult result =
      pack(workload, make_policy(GENERATE(from_range(policy_names())), workload));
  std::size_t refused = 0;
  for (const RefusalCount& count : result.refusals) refused += count.tasks;
  CHECK(refused > 0);
  CHECK(refused + result.cluster.allocation_count() == workload.tasks.size());
  CHECK_THAT(result.cluster.allocated().gpus().to_double() + result.idle_gpus.total(),
             close_to(static_cast<double>(gpu_count(workload))));
}

}  // namespace accelsched::sim
