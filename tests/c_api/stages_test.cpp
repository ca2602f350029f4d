#include <array>
#include <cstddef>

#include "c_api/stage_values.hpp"
#include "calls.hpp"

namespace accelsched::test {

TEST_CASE("C: a stage scheduler's caches are turned off in the same way") {
  auto options = initialised(accelsched_stages_options_init);
  CHECK(c_api::stage_parts_of(&options).options.use_caches);

  options.disable_caches = 1;
  CHECK_FALSE(c_api::stage_parts_of(&options).options.use_caches);
  CHECK(c_api::stage_parts_of(&options).options.max_executor_losses == 16);

  options.size = offsetof(accelsched_stages_options, disable_caches);
  CHECK(c_api::stage_parts_of(&options).options.use_caches);
}

TEST_CASE("C: a driver runs a stage near its data, and then a barrier on executors with GPUs") {
  CRequest two_cores{2, 0};
  CRequest with_gpus{4, 1, 2};
  CRequest one_gpu{1, 1};
  auto usual = make<accelsched_profile>();
  usual.executor = two_cores;
  auto training = make<accelsched_profile>();
  training.executor = with_gpus;
  training.task = one_gpu;
  const auto slots = result_of<accelsched_slots>(accelsched_profile_slots, &training);
  CHECK(std::string{slots->limited_by} == "gpu");
  CHECK_THAT(slots->warnings[0], mentions("2 of 4 cpus"));

  auto options = initialised(accelsched_stages_options_init);
  options.profile = &usual;
  options.supply = ACCELSCHED_SUPPLY_DYNAMIC;
  const auto own = handle_from(accelsched_stages_destroy, accelsched_stages_create, &options);
  accelsched_stages* stages = own.get();
  const auto decide = [&](accelsched_ms now) {
    return result_of<accelsched_stage_decisions>(accelsched_stages_decide, stages, now);
  };
  const auto add = [&](const char* name, std::uint64_t fleet) {
    CNode node{name, 0, 0};
    auto spec = make<accelsched_executor_spec>();
    spec.node = node;
    spec.fleet = fleet;
    return id_from(accelsched_stages_add_executor, stages, 0, &spec);
  };

  std::array graph{make<accelsched_stage>(), make<accelsched_stage>()};
  const accelsched_preference near{0, nullptr, "e1", nullptr};
  graph[0].name = "etl";
  graph[0].tasks = 1;
  graph[0].preferences = &near;
  graph[0].preference_count = 1;
  graph[1].tasks = 2;
  graph[1].profile = &training;
  graph[1].after = &graph[0].name;
  graph[1].after_count = 1;
  graph[1].barrier = 1;
  std::array<accelsched_id, 2> ids{};
  ok(accelsched_stages_submit, stages, 0, graph.data(), graph.size(), ids.data());

  add("e1", decide(0)->demands[0]->fleet);
  const auto etl = decide(0);
  CHECK(etl->launches[0]->locality == ACCELSCHED_LOCALITY_HOST);
  CHECK(result_of<accelsched_stage_status>(accelsched_stages_status, stages, ids[1])->awaits ==
        ACCELSCHED_AWAITS_INPUTS);
  ok(accelsched_stages_finished, stages, 0, &etl->launches[0]->task);

  const auto asked = decide(0);
  const accelsched_demand& demand = *asked->demands[1];
  CHECK(demand.devices[0]->count == 2);
  CHECK(demand.fleet == id_from(accelsched_stages_fleet_of, stages, &training));
  add("e2", demand.fleet);
  const auto train = decide(0);
  REQUIRE(train->launch_count == 2);
  CHECK(std::string{train->launches[1]->devices[0]->address} == "1");
  CHECK(train->launches[1]->barrier->ranks->ranks[1]->local_rank == 1);

  ok(accelsched_stages_cancel, stages, 0, ids[1]);
  const auto over = decide(60'000);
  CHECK(std::tuple{over->kill_count, over->release_count} == std::tuple{2, 2});
  CHECK(over->ends[0]->result == ACCELSCHED_STAGE_CANCELLED);
}

TEST_CASE("C: a plan grows, and survives a straggler, lost output and a decommissioned executor") {
  auto options = initialised(accelsched_stages_options_init);
  options.speculation = 1;
  const auto own = handle_from(accelsched_stages_destroy, accelsched_stages_create, &options);
  accelsched_stages* stages = own.get();
  const auto decide = [&](accelsched_ms now) {
    return result_of<accelsched_stage_decisions>(accelsched_stages_decide, stages, now);
  };
  const auto add = [&](const char* name) {
    CNode node{name, 2, 0};
    auto spec = make<accelsched_executor_spec>();
    spec.node = node;
    return id_from(accelsched_stages_add_executor, stages, 0, &spec);
  };
  const accelsched_id first = add("a");
  const accelsched_id second = add("b");
  auto map = make<accelsched_stage>();
  map.name = "map";
  map.tasks = 2;
  map.retained = 1;
  const accelsched_id map_id = id_from(accelsched_stages_submit, stages, 0, &map, std::size_t{1});
  const auto mapping = decide(0);
  CHECK(std::string{mapping->launches[0]->stage_name} == "map");
  ok(accelsched_stages_finished, stages, 100, &mapping->launches[0]->task);
  const auto twin = decide(301);
  CHECK(twin->launches[0]->is_speculative);
  ok(accelsched_stages_finished, stages, 400, &twin->launches[0]->task);
  CHECK(decide(400)->kill_count == 1);

  ok(accelsched_stages_decommission, stages, 400, first);
  ok(accelsched_stages_move_output, stages, 400, first, second);
  ok(accelsched_stages_lose_executor, stages, 400, first);
  auto reduce = make<accelsched_stage>();
  reduce.tasks = 1;
  reduce.inputs = &map_id;
  reduce.input_count = 1;
  id_from(accelsched_stages_submit, stages, 400, &reduce, std::size_t{1});
  ok(accelsched_stages_release, stages, 400, map_id);
  ok(accelsched_stages_fetch_failed, stages, 400, &decide(400)->launches[0]->task,
     &twin->launches[0]->task);
  const auto again = decide(400);
  REQUIRE(again->launch_count == 2);
  ok(accelsched_stages_finished, stages, 400, &again->launches[0]->task);
  ok(accelsched_stages_lose_output, stages, 400, "b");
  const auto status = result_of<accelsched_stage_status>(accelsched_stages_status, stages, map_id);
  CHECK(std::tuple{status->finished, status->has_ended != 0} == std::tuple{0, true});
}

}  // namespace accelsched::test
