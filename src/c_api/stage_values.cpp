#include "stage_values.hpp"

namespace accelsched::c_api {
namespace {

accelsched_stages_options default_stage_options() {
  const StageSchedulerOptions usual;
  const DynamicAllocation dynamic;
  accelsched_stages_options options{};
  options.max_failures = usual.max_failures;
  options.max_executor_losses = usual.max_executor_losses;
  options.max_fetch_failures = usual.max_fetch_failures;
  options.speculation_quantile = Speculation{}.quantile.to_double();
  options.speculation_multiplier = Speculation{}.multiplier.to_double();
  options.speculation_min_run_time = Speculation{}.min_run_time.count();
  options.executor_timeout = usual.executor_timeout.count();
  options.executor_wait = usual.locality.executor.count();
  options.host_wait = usual.locality.host.count();
  options.rack_wait = usual.locality.rack.count();
  options.exclusion_failures = usual.exclusion.failures;
  options.exclusion_devices_per_executor = usual.exclusion.devices_per_executor;
  options.exclusion_executors_per_host = usual.exclusion.executors_per_host;
  options.exclusion_timeout = usual.exclusion.timeout.count();
  options.max_executors = dynamic.max_executors;
  options.max_executors_per_profile = dynamic.max_executors_per_profile;
  options.ratio = dynamic.ratio.to_double();
  options.backlog_timeout = dynamic.backlog_timeout.count();
  options.sustained_backlog_timeout = dynamic.sustained_backlog_timeout.count();
  options.idle_timeout = ms_of(dynamic.idle_timeout);
  options.cached_timeout = ms_of(dynamic.cached_timeout);
  options.shuffle_timeout = ms_of(dynamic.shuffle_timeout);
  return options;
}

Supply supply_of(const accelsched_stages_options& given) {
  const auto kind = enumerator(given.supply, ACCELSCHED_SUPPLY_DYNAMIC, "the supply");
  if (kind == ACCELSCHED_SUPPLY_GIVEN) return GivenExecutors{};
  if (kind == ACCELSCHED_SUPPLY_UPFRONT) return UpfrontAllocation{given.initial_executors};
  return DynamicAllocation{.grain = given.fine_grained != 0 ? Grain::fine : Grain::coarse,
                           .min_executors = given.min_executors,
                           .initial_executors = given.initial_executors,
                           .max_executors = given.max_executors,
                           .max_executors_per_profile = given.max_executors_per_profile,
                           .ratio = given.ratio,
                           .ramp = given.doubling_ramp != 0 ? Ramp::doubling : Ramp::straight,
                           .backlog_timeout = Duration{given.backlog_timeout},
                           .sustained_backlog_timeout = Duration{given.sustained_backlog_timeout},
                           .idle_timeout = unless_unset<Duration>(given.idle_timeout),
                           .cached_timeout = unless_unset<Duration>(given.cached_timeout),
                           .shuffle_timeout = unless_unset<Duration>(given.shuffle_timeout)};
}

accelsched_task task_to_c(TaskId task) { return {id_of(task.stage), task.index, task.attempt}; }

accelsched_demand demand_to_c(Arena& arena, const ExecutorDemand& demand) {
  const auto device = [&](const DeviceRequest& each) { return to_c(arena, each); };
  const Request& container = demand.container;
  accelsched_demand made{};
  made.size = sizeof(made);
  made.fleet = static_cast<std::uint64_t>(demand.fleet);
  made.resources = to_c(arena, container.resources);
  made.devices = arena.pointers(container.devices, device);
  made.device_count = container.devices.size();
  made.overhead = to_c(arena, demand.overhead);
  made.target = demand.target;
  made.missing = demand.missing;
  made.together = demand.together;
  write_rules(arena, container, made);
  return made;
}

/// Converts launches. Those of one barrier stage come together, and share one copy of its peers.
class LaunchWriter {
 public:
  explicit LaunchWriter(Arena& arena) : arena_(arena) {}

  accelsched_launch operator()(const Launch& launch) {
    const BarrierPeers* barrier = launch.barrier.get();
    if (std::exchange(last_, barrier) != barrier && barrier != nullptr) {
      copy_ =
          arena_.keep(accelsched_barrier{sizeof(accelsched_barrier), arena_.texts(barrier->peers),
                                         arena_.keep(to_c(arena_, barrier->ranks))});
    }
    const auto device = [&](std::size_t position) { return to_c(arena_, launch.node, position); };
    return {.size = sizeof(accelsched_launch),
            .task = task_to_c(launch.task),
            .executor = id_of(launch.executor),
            .executor_name = arena_.text(launch.node.name()),
            .devices = arena_.pointers(launch.devices, device),
            .device_count = launch.devices.size(),
            .locality = static_cast<int>(launch.locality),
            .barrier = barrier != nullptr ? copy_ : nullptr,
            .stage_name = arena_.text(launch.stage_name),
            .is_speculative = flag(launch.is_speculative)};
  }

 private:
  Arena& arena_;
  const BarrierPeers* last_ = nullptr;
  const accelsched_barrier* copy_ = nullptr;
};

}  // namespace

StageParts stage_parts_of(const accelsched_stages_options* options) {
  const auto given = sized_or(options, "the options", default_stage_options());
  const auto count = [](std::int64_t value) {
    return narrow<std::uint32_t>(value, "a count in the options");
  };
  StageSchedulerOptions made{
      .profile = given.profile != nullptr ? profile_of(given.profile) : ResourceProfile{},
      .supply = supply_of(given),
      .reuse = given.reuse_compatible != 0 ? Reuse::compatible : Reuse::exact,
      .locality = {Duration{given.executor_wait}, Duration{given.host_wait},
                   Duration{given.rack_wait}},
      .exclusion = {count(given.exclusion_failures), count(given.exclusion_devices_per_executor),
                    count(given.exclusion_executors_per_host), Duration{given.exclusion_timeout}},
      .has_shuffle_service = given.has_shuffle_service != 0,
      .max_failures = count(given.max_failures),
      .executor_timeout = Duration{given.executor_timeout},
      .use_caches = given.disable_caches == 0,
      .max_executor_losses = count(given.max_executor_losses),
      .max_fetch_failures = count(given.max_fetch_failures)};
  if (given.speculation != 0)
    made.speculation = {given.speculation_quantile, given.speculation_multiplier,
                        Duration{given.speculation_min_run_time}};
  for (const accelsched_pool_spec& pool : sized_list(given.pools, given.pool_count, "the pools")) {
    made.pools.push_back({text_of(pool.name), pool.fair != 0 ? PoolOrder::fair : PoolOrder::fifo,
                          pool.weight == 0 ? 1 : count(pool.weight), count(pool.min_share)});
  }
  return {std::move(made), policy_named(given.policy, "best-fit")};
}

ResourceProfile profile_of(const accelsched_profile* profile) {
  const auto given = sized(profile, "a profile");
  ResourceProfile made{.overhead = resources_of(given.overhead)};
  if (given.executor != nullptr) made.executor = request_of(given.executor);
  if (given.task != nullptr) made.task = request_of(given.task);
  return made;
}

std::vector<Stage> stages_of(const accelsched_stage* graph, std::size_t count) {
  std::vector<Stage> all;
  for (const accelsched_stage& given : sized_list(graph, count, "the stages")) {
    Stage& stage = all.emplace_back(
        Stage{.name = text_of(given.name),
              .tasks = given.tasks,
              .after = texts_of(given.after, given.after_count, "a stage's inputs"),
              .barrier = given.barrier != 0,
              .keeps_output = given.stores_output_elsewhere == 0,
              .pool = text_of(given.pool),
              .retained = given.retained != 0});
    for (const accelsched_id input :
         list(given.inputs, given.input_count, "a stage's earlier inputs"))
      stage.inputs.push_back(handle<StageId>(input));
    if (given.profile != nullptr) stage.profile = profile_of(given.profile);
    if (stage.tasks > max_tasks_per_stage) continue;  // the scheduler says so
    for (const auto& wish :
         list(given.preferences, given.preference_count, "a stage's preferences")) {
      if (wish.task >= stage.tasks) {
        throw InvalidInput("stage '" + stage.name + "' has no task " + std::to_string(wish.task));
      }
      stage.preferences.resize(stage.tasks);
      stage.preferences[wish.task].push_back(
          {text_of(wish.executor), text_of(wish.host), text_of(wish.rack)});
    }
  }
  return all;
}

ExecutorSpec executor_spec_of(const accelsched_executor_spec* spec) {
  const auto given = sized(spec, "an executor's spec");
  NodeSpec node = node_spec_of(given.node);
  return {std::move(node.name),
          text_of(given.host),
          text_of(given.rack),
          text_of(given.address),
          FleetId{narrow<std::uint32_t>(given.fleet, "a fleet")},
          std::move(node.resources),
          std::move(node.devices),
          std::move(node.links),
          std::move(node.labels)};
}

Exclusion exclusion_of(const accelsched_exclusion* what) {
  const auto given = sized(what, "an exclusion");
  return {text_of(given.host), handle<ExecutorId>(given.executor),
          given.has_device != 0 ? std::optional{given.device} : std::nullopt};
}

TaskId task_of(const accelsched_task* task) {
  return {handle<StageId>(given(task, "the task").stage),
          narrow<std::uint32_t>(task->index, "a task's index"),
          narrow<std::uint32_t>(task->attempt, "an attempt")};
}

const accelsched_stage_decisions* result_of(const StageDecisions& decisions) {
  return Arena::result([&](Arena& arena) {
    const auto kill = [](const TaskKill& each) {
      return accelsched_kill{sizeof(accelsched_kill), task_to_c(each.task), id_of(each.executor)};
    };
    const auto end = [&](const StageEnd& each) {
      return accelsched_stage_end{sizeof(accelsched_stage_end), id_of(each.stage),
                                  static_cast<int>(each.result), arena.text(each.message)};
    };
    const auto shrink = [&](const ExecutorShrink& each) {
      return accelsched_shrink{
          sizeof(accelsched_shrink), id_of(each.executor), to_c(arena, each.resources),
          arena.array(each.shares, [](Quantity share) { return share.to_double(); }),
          each.shares.size()};
    };
    const auto release = [&](const ExecutorRelease& each) {
      return accelsched_release{sizeof(accelsched_release), id_of(each.executor),
                                arena.text(each.name)};
    };
    const auto demand = [&](const ExecutorDemand& each) { return demand_to_c(arena, each); };
    return accelsched_stage_decisions{
        .size = sizeof(accelsched_stage_decisions),
        .kills = arena.pointers(decisions.kills, kill),
        .kill_count = decisions.kills.size(),
        .launches = arena.pointers(decisions.launches, LaunchWriter{arena}),
        .launch_count = decisions.launches.size(),
        .ends = arena.pointers(decisions.ends, end),
        .end_count = decisions.ends.size(),
        .shrinks = arena.pointers(decisions.shrinks, shrink),
        .shrink_count = decisions.shrinks.size(),
        .releases = arena.pointers(decisions.releases, release),
        .release_count = decisions.releases.size(),
        .demands = arena.pointers(decisions.demands, demand),
        .demand_count = decisions.demands.size(),
        .next_call = ms_of(decisions.next_call)};
  });
}

const accelsched_exclusions* result_of(const std::vector<Exclusion>& exclusions) {
  return Arena::result([&](Arena& arena) {
    const auto convert = [&](const Exclusion& each) {
      return accelsched_exclusion{sizeof(accelsched_exclusion), arena.text(each.host),
                                  id_of(each.executor), flag(each.device.has_value()),
                                  each.device.value_or(0)};
    };
    return accelsched_exclusions{sizeof(accelsched_exclusions), arena.pointers(exclusions, convert),
                                 exclusions.size()};
  });
}

}  // namespace accelsched::c_api

void accelsched_stages_options_init(accelsched_stages_options* options, size_t size) {
  accelsched::c_api::write_defaults(options, size, accelsched::c_api::default_stage_options());
}
