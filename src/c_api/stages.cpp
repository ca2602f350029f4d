#include <accelsched/stage/graph.hpp>
#include <accelsched/stage/stage_scheduler.hpp>

#include "stage_values.hpp"

using namespace accelsched;
using namespace accelsched::c_api;

struct accelsched_stages {  // NOLINT(readability-identifier-naming)
  StageScheduler scheduler;
  accelsched_cluster executors{nullptr, &scheduler.executors()};
  std::optional<StageDecisions> undelivered{};
};

namespace {

template <class Handle>
auto& core(Handle* stages) {
  return given(stages, "the scheduler").scheduler;
}

}  // namespace

accelsched_status accelsched_profile_slots(const accelsched_profile* profile,
                                           const accelsched_slots** slots,
                                           accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_slots*& result = output(slots);
    const Slots found = slots_of(profile_of(profile));
    result = Arena::result([&](Arena& arena) {
      const auto warn = [&](const Waste& waste) { return arena.text(to_string(waste)); };
      return accelsched_slots{sizeof(accelsched_slots), found.count, arena.text(found.limited_by),
                              arena.array(found.waste, warn), found.waste.size()};
    });
  });
}

accelsched_status accelsched_stages_create(const accelsched_stages_options* options,
                                           accelsched_stages** made, accelsched_error* error) {
  return guarded(error, [&] {
    accelsched_stages*& result = output(made);
    auto [settings, policy] = stage_parts_of(options);
    result = new accelsched_stages{StageScheduler{std::move(settings), std::move(policy)}};
  });
}

void accelsched_stages_destroy(accelsched_stages* stages) { delete stages; }

accelsched_status accelsched_stages_decide(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_stage_decisions** decisions,
                                           accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_stage_decisions*& result = output(decisions);
    StageScheduler& inner = core(stages);
    result = deliver(
        stages->undelivered, time_of(now), [&] { return inner.decide(time_of(now)); },
        [](const StageDecisions& made) { return result_of(made); });
  });
}

accelsched_status accelsched_stages_submit(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_stage* graph, size_t count,
                                           accelsched_id* ids, accelsched_error* error) {
  return guarded(error, [&] {
    const auto results = list(ids, count, "the list for the ids");
    const auto made = core(stages).submit_graph(time_of(now), graph_of(stages_of(graph, count)));
    std::transform(made.begin(), made.end(), results.begin(), id_of<StageTag>);
  });
}

accelsched_status accelsched_stages_cancel(accelsched_stages* stages, accelsched_ms now,
                                           accelsched_id stage, accelsched_error* error) {
  return guarded(error, [&] { return core(stages).cancel(time_of(now), handle<StageId>(stage)); });
}

accelsched_status accelsched_stages_release(accelsched_stages* stages, accelsched_ms now,
                                            accelsched_id stage, accelsched_error* error) {
  return guarded(error, [&] { return core(stages).release(time_of(now), handle<StageId>(stage)); });
}

accelsched_status accelsched_stages_finished(accelsched_stages* stages, accelsched_ms now,
                                             const accelsched_task* task, accelsched_error* error) {
  return guarded(error, [&] { return core(stages).finished(time_of(now), task_of(task)); });
}

accelsched_status accelsched_stages_failed(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_task* task, accelsched_error* error) {
  return guarded(error, [&] { return core(stages).failed(time_of(now), task_of(task)); });
}

accelsched_status accelsched_stages_interrupted(accelsched_stages* stages, accelsched_ms now,
                                                const accelsched_task* task,
                                                accelsched_error* error) {
  return guarded(error, [&] { return core(stages).interrupted(time_of(now), task_of(task)); });
}

accelsched_status accelsched_stages_fetch_failed(accelsched_stages* stages, accelsched_ms now,
                                                 const accelsched_task* reader,
                                                 const accelsched_task* writer,
                                                 accelsched_error* error) {
  return guarded(error, [&] {
    return core(stages).fetch_failed(time_of(now), task_of(reader), task_of(writer));
  });
}

accelsched_status accelsched_stages_lose_output(accelsched_stages* stages, accelsched_ms now,
                                                const char* host, accelsched_error* error) {
  return guarded(error, [&] { return core(stages).lose_output(time_of(now), text_of(host)); });
}

accelsched_status accelsched_stages_move_output(accelsched_stages* stages, accelsched_ms now,
                                                accelsched_id from, accelsched_id to,
                                                accelsched_error* error) {
  return guarded(error, [&] {
    return core(stages).move_output(time_of(now), handle<ExecutorId>(from),
                                    to != 0 ? std::optional{handle<ExecutorId>(to)} : std::nullopt);
  });
}

accelsched_status accelsched_stages_fleet_of(accelsched_stages* stages,
                                             const accelsched_profile* profile, uint64_t* fleet,
                                             accelsched_error* error) {
  return guarded(error, [&] {
    uint64_t& result = output(fleet);
    result = static_cast<uint64_t>(core(stages).fleet_of(profile_of(profile)));
  });
}

accelsched_status accelsched_stages_add_executor(accelsched_stages* stages, accelsched_ms now,
                                                 const accelsched_executor_spec* spec,
                                                 accelsched_id* executor, accelsched_error* error) {
  return guarded(error, [&] {
    accelsched_id& result = output(executor);
    result = id_of(core(stages).add_executor(time_of(now), executor_spec_of(spec)));
  });
}

accelsched_status accelsched_stages_lose_executor(accelsched_stages* stages, accelsched_ms now,
                                                  accelsched_id executor, accelsched_error* error) {
  return guarded(error, [&] {
    return core(stages).lose_executor(time_of(now), handle<ExecutorId>(executor));
  });
}

accelsched_status accelsched_stages_decommission(accelsched_stages* stages, accelsched_ms now,
                                                 accelsched_id executor, accelsched_error* error) {
  return guarded(
      error, [&] { return core(stages).decommission(time_of(now), handle<ExecutorId>(executor)); });
}

accelsched_status accelsched_stages_set_cached(accelsched_stages* stages, accelsched_ms now,
                                               accelsched_id executor,
                                               accelsched_bool has_cached_data,
                                               accelsched_error* error) {
  return guarded(error, [&] {
    return core(stages).set_cached(time_of(now), handle<ExecutorId>(executor),
                                   has_cached_data != 0);
  });
}

accelsched_status accelsched_stages_exclude(accelsched_stages* stages, accelsched_ms now,
                                            const accelsched_exclusion* what,
                                            accelsched_error* error) {
  return guarded(error, [&] { return core(stages).exclude(time_of(now), exclusion_of(what)); });
}

accelsched_status accelsched_stages_readmit(accelsched_stages* stages, accelsched_ms now,
                                            const accelsched_exclusion* what,
                                            accelsched_error* error) {
  return guarded(error, [&] { return core(stages).readmit(time_of(now), exclusion_of(what)); });
}

accelsched_status accelsched_stages_exclusions(const accelsched_stages* stages,
                                               const accelsched_exclusions** exclusions,
                                               accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_exclusions*& result = output(exclusions);
    result = result_of(core(stages).exclusions());
  });
}

accelsched_status accelsched_stages_status(accelsched_stages* stages, accelsched_id stage,
                                           const accelsched_stage_status** status,
                                           accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_stage_status*& result = output(status);
    const std::optional<StageStatus> found = core(stages).status(handle<StageId>(stage));
    if (!found) return false;
    result = Arena::result([&](Arena& /*arena*/) {
      return accelsched_stage_status{
          sizeof(accelsched_stage_status),
          found->waiting,
          found->running,
          found->finished,
          static_cast<int>(found->awaits),
          found->speculative,
          flag(found->result.has_value()),
          static_cast<int>(found->result.value_or(StageEnd::Result::finished))};
    });
    return true;
  });
}

const accelsched_cluster* accelsched_stages_executors(const accelsched_stages* stages) {
  return stages != nullptr ? &stages->executors : nullptr;
}
