#include <array>

#include <accelsched/stage/profile.hpp>

#include "support/catch.hpp"

namespace accelsched::testing {

TEST_CASE("Profiles that are built apart are equal by content") {
  const auto build = [](std::vector<std::string> models) {
    return ResourceProfile{.executor = Request{{cpus(8)}, gpu(2).of_models(std::move(models))},
                           .task = {{cpus(1)}, gpu(0.5)}};
  };
  CHECK(build({"T4", "A100"}) == build({"A100", "T4"}));
  CHECK(build({"T4"}) != build({"A100"}));
  ResourceProfile padded = build({"T4"});
  padded.overhead = {memory(1_GiB)};
  CHECK(padded != build({"T4"}));
}

TEST_CASE("Merging profiles takes the larger of each amount, and every resource of either") {
  const ResourceProfile etl{.executor = Request{{cpus(16), memory(8_GiB)}},
                            .task = {{cpus(2), resource("licence", 1)}},
                            .overhead = {memory(1_GiB)}};
  const ResourceProfile training{.executor = Request{{cpus(4), memory(32_GiB)}, gpu(2)},
                                 .task = {{cpus(1)}, gpu(0.5)},
                                 .overhead = {memory(384_MiB)}};
  const ResourceProfile both{.executor = Request{{cpus(16), memory(32_GiB)}, gpu(2)},
                             .task = {{cpus(2), resource("licence", 1)}, gpu(0.5)},
                             .overhead = {memory(1_GiB)}};
  CHECK(merge_profiles(etl, training) == both);
  CHECK(merge_profiles(training, etl) == both);
  CHECK(merge_profiles(both, both) == both);
}

TEST_CASE("A task-only profile takes the executor of the one that it is merged with") {
  const ResourceProfile full{.executor = Request{{cpus(4)}, gpu(1)}};
  const ResourceProfile task_only{.task = {{cpus(2)}, gpu(1)}};
  CHECK(merge_profiles(task_only, full) == ResourceProfile{full.executor, task_only.task});
  CHECK_FALSE(merge_profiles(task_only, task_only).executor);
}

TEST_CASE("Merged profiles accept only the models that both accept") {
  const auto on = [](std::vector<std::string> models) {
    return ResourceProfile{.task = {.devices = gpu(1).of_models(std::move(models))}};
  };
  CHECK(merge_profiles(on({"T4", "A100"}), on({"A100", "H100"})) == on({"A100"}));
  CHECK(merge_profiles(on({}), on({"T4"})) == on({"T4"}));
  CHECK_THROWS_WITH(merge_profiles(on({"T4"}), on({"H100"})), mentions("no model in common"));
}

TEST_CASE("The parts of a stage must agree on a profile, unless they may be merged") {
  const ResourceProfile small{.task = {{cpus(1)}}};
  const ResourceProfile large{.task = {{cpus(3)}}};
  CHECK(combine_profiles(std::array{small, small}) == small);
  CHECK_THROWS_WITH(combine_profiles(std::array{small, large}), mentions("profiles that differ"));
  CHECK(combine_profiles(std::array{small, large}, OnConflict::merge) == large);
  CHECK_THROWS_AS(combine_profiles({}), InvalidInput);
}

TEST_CASE("A container is the executor and its overhead, on devices that the tasks accept") {
  const ResourceProfile profile{.executor = Request{{cpus(4), memory(8_GiB)}, gpu(2)},
                                .task = {{cpus(1)}, gpu(0.5).of_model("A100")},
                                .overhead = {memory(1_GiB)}};
  CHECK(container_of(profile) == Request{{cpus(4), memory(9_GiB)}, gpu(2).of_model("A100")});
  CHECK_THROWS_WITH(container_of(ResourceProfile{}), mentions("task-only"));
}

}  // namespace accelsched::testing
