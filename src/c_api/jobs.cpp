// The calls that change jobs and queues, and that ask about them.
#include <optional>
#include <string>
#include <vector>

#include "job_values.hpp"
#include "scheduler_handle.hpp"

using namespace accelsched;
using namespace accelsched::c_api;

namespace {

JobUpdate update_of(const accelsched_job_update* change) {
  const auto asked = sized(change, "an update");
  JobUpdate made{
      .role = asked.role, .count = if_given(asked.count), .max_count = if_given(asked.max_count)};
  if (asked.priority != nullptr)
    made.priority = narrow<std::int32_t>(*asked.priority, "a priority");
  if (asked.limit != nullptr) made.limit = unless_unset<Duration>(*asked.limit);
  made.removes_limit = asked.limit != nullptr && !made.limit;
  if (asked.queue != nullptr) made.queue = asked.queue;
  return made;
}

Adoption adoption_of(const accelsched_adoption* work) {
  const auto asked = sized(work, "an adoption");
  Adoption made{.gang = gang_of(asked.gang),
                .terms = terms_of(asked.terms),
                .is_foreign = asked.is_foreign != 0};
  if (asked.since != nullptr) made.since = unless_unset<Time>(*asked.since);
  for (const auto& member : sized_list(asked.members, asked.member_count, "the members")) {
    made.members.push_back({.node = handle<NodeId>(member.node), .role = member.role});
    for (const std::size_t device : list(member.devices, member.device_count, "a member's devices"))
      made.members.back().devices.insert(device);
  }
  return made;
}

accelsched_job_status job_status_to_c(Arena& arena, Scheduler& scheduler, JobId id) {
  const std::optional<Wait> wait = scheduler.why(id);
  const JobStatus job = scheduler.status(id);
  const bool is_live = job.state != JobState::gone;
  const bool has_end_cause = job.ending && job.ending->cause;
  return {.size = sizeof(accelsched_job_status),
          .state = static_cast<int>(job.state),
          .members = arena.keep(
              to_c(arena, scheduler.cluster(), scheduler.members(id), scheduler.allocations(id))),
          .why = arena.text(wait ? to_string(*wait) : ""),
          .estimated_start = ms_of(wait ? wait->estimated_start : std::nullopt),
          .attempt = job.run.value_or(RunId{}).attempt,
          .gang = is_live ? arena.keep(to_c(arena, job.gang)) : nullptr,
          .terms = is_live ? arena.keep(to_c(arena, job.terms)) : nullptr,
          .submitted = is_live ? ms_of(job.submitted) : ACCELSCHED_UNSET,
          .waited = job.waited.count(),
          .started = ms_of(job.started),
          .is_revocable = flag(job.is_revocable),
          .is_foreign = flag(job.is_foreign),
          .is_stopping = flag(job.is_stopping),
          .reclaims = arena.pointers(
              job.reclaims, [&](ReclaimId it) { return to_c(arena, *scheduler.reclaim(it)); }),
          .reclaim_count = job.reclaims.size(),
          .missing = arena.array(job.missing, [](std::size_t count) { return count; }),
          .repair_by = ms_of(job.repair_by),
          .awaits = ids_in(arena, job.awaits),
          .await_count = job.awaits.size(),
          .paused_until = ms_of(job.paused_until),
          .failures = job.failures,
          .times_preempted = job.times_preempted,
          .ended = job.ending ? ms_of(job.ending->time) : ACCELSCHED_UNSET,
          .end_cause = arena.text(has_end_cause ? to_string(*job.ending->cause) : ""),
          .is_on_trial = flag(job.is_on_trial)};
}

accelsched_queue_status queue_status_to_c(Arena& arena, const QueueSpec& spec,
                                          const QueueStatus& status) {
  const accelsched_queue_spec settings{sizeof(accelsched_queue_spec),
                                       arena.text(spec.name),
                                       spec.weight.to_double(),
                                       to_c(arena, spec.guarantee),
                                       spec.guarantee.size(),
                                       to_c(arena, spec.limit),
                                       spec.limit.size(),
                                       flag(!spec.borrows),
                                       flag(!spec.lends)};
  return {sizeof(accelsched_queue_status),
          arena.keep(settings),
          to_c(arena, status.used),
          status.used.size(),
          status.share,
          status.waiting,
          status.running};
}

}  // namespace

accelsched_status accelsched_scheduler_update(accelsched_scheduler* scheduler, accelsched_ms now,
                                              accelsched_id job,
                                              const accelsched_job_update* change,
                                              accelsched_error* error) {
  return guarded(error, [&] {
    return scheduler_in(scheduler).update(time_of(now), handle<JobId>(job), update_of(change));
  });
}

accelsched_status accelsched_scheduler_set_held(accelsched_scheduler* scheduler, accelsched_ms now,
                                                accelsched_id job, accelsched_bool held,
                                                accelsched_error* error) {
  return guarded(error, [&] {
    const auto id = handle<JobId>(job);
    return held != 0 ? scheduler_in(scheduler).hold(time_of(now), id)
                     : scheduler_in(scheduler).release(time_of(now), id);
  });
}

accelsched_status accelsched_scheduler_adopt(accelsched_scheduler* scheduler, accelsched_ms now,
                                             const accelsched_adoption* work, accelsched_id* job,
                                             accelsched_error* error) {
  return guarded(error, [&] {
    accelsched_id& result = output(job);
    result = id_of(scheduler_in(scheduler).adopt(time_of(now), adoption_of(work)));
  });
}

accelsched_status accelsched_scheduler_take_back(accelsched_scheduler* scheduler, accelsched_ms now,
                                                 const accelsched_run* run,
                                                 const accelsched_id* members, size_t member_count,
                                                 accelsched_error* error) {
  return guarded(error, [&] {
    return scheduler_in(scheduler).take_back(
        time_of(now), run_of(run), handles_of<AllocationId>(members, member_count, "the members"));
  });
}

accelsched_status accelsched_scheduler_remove_queue(accelsched_scheduler* scheduler,
                                                    const char* name, accelsched_error* error) {
  return guarded(error, [&] { return scheduler_in(scheduler).remove_queue(text_of(name)); });
}

accelsched_status accelsched_scheduler_job_status(accelsched_scheduler* scheduler,
                                                  accelsched_id job,
                                                  const accelsched_job_status** status,
                                                  accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_job_status*& result = output(status);
    result = Arena::result([&](Arena& arena) {
      return job_status_to_c(arena, scheduler_in(scheduler), handle<JobId>(job));
    });
  });
}

accelsched_status accelsched_scheduler_queues(accelsched_scheduler* scheduler,
                                              const accelsched_queues** queues,
                                              accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_queues*& result = output(queues);
    const Scheduler& inner = scheduler_in(scheduler);
    const std::vector<QueueSpec> all = inner.queues();
    result = Arena::result([&](Arena& arena) {
      const auto convert = [&](const QueueSpec& it) {
        return queue_status_to_c(arena, it, inner.status(it.name));
      };
      return accelsched_queues{sizeof(accelsched_queues), arena.pointers(all, convert), all.size()};
    });
  });
}

accelsched_status accelsched_scheduler_waiting(accelsched_scheduler* scheduler, const char* queue,
                                               const accelsched_ids** jobs,
                                               accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_ids*& result = output(jobs);
    const std::vector<JobId> ids = scheduler_in(scheduler).waiting(text_of(queue));
    result = Arena::result([&](Arena& arena) {
      return accelsched_ids{sizeof(accelsched_ids), ids_in(arena, ids), ids.size()};
    });
  });
}

accelsched_status accelsched_scheduler_waits(accelsched_scheduler* scheduler, const char* queue,
                                             const accelsched_waits** waits,
                                             accelsched_error* error) {
  return guarded(error, [&] {
    const accelsched_waits*& result = output(waits);
    const WaitSummary it = scheduler_in(scheduler).waits(text_of(queue));
    result = Arena::result([&](Arena& /*arena*/) {
      return accelsched_waits{sizeof(accelsched_waits), it.jobs,        it.mean.count(),
                              it.median.count(),        it.p90.count(), it.longest.count()};
    });
  });
}
